//! The cost of tiles, fits and predictions, against faer's matrix product in the same run.
//!
//! `cargo bench -p rbfnet-benches`

use std::hint::black_box;
use std::time::Instant;

use peak_alloc::PeakAlloc;
use rayon::prelude::*;
use rbfnet::backends::Faer;
use rbfnet::centers::{KMeans, Random};
use rbfnet::kernels::{Gaussian, Matern32, ThinPlate};
use rbfnet::solvers::{Normal, Qr, Svd};
use rbfnet::{Backend, Builder, Centers, Matrix, Network, Result, Width};

#[global_allocator]
static HEAP: PeakAlloc = PeakAlloc;

const ROWS: usize = 200_000;
const FEATURES: usize = 8;
const CENTERS: usize = 256;
const REPEATS: usize = 5;

/// The shortest of a few runs, in seconds.
fn time<T>(mut work: impl FnMut() -> Result<T>) -> Result<f64> {
    (0..REPEATS).try_fold(f64::INFINITY, |best, _| {
        let start = Instant::now();
        black_box(work()?);
        Ok(best.min(start.elapsed().as_secs_f64()))
    })
}

fn cloud(rows: usize, columns: usize) -> (Matrix, Vec<f64>) {
    let mut random = Random::new(1);
    let x = Matrix::from_fn(rows, columns, |_, _| random.normal());
    let y = x.iter_rows().map(|row| row[0].sin() * row[1] + 0.1 * random.normal()).collect();
    (x, y)
}

fn network_on(x: &Matrix) -> Builder {
    let centers = Matrix::from_fn(CENTERS, x.columns(), |i, j| x[(i, j)]);
    let width = Width::epsilon((x.columns() as f64).sqrt().recip());
    Network::builder().centers(Centers::given(&centers)).width(width).ridge(1e-3)
}

/// Flops a second, with each thread multiplying square matrices of its own.
fn product_rate() -> Result<f64> {
    const SIZE: usize = 1536;
    let (operand, _) = cloud(SIZE, SIZE);
    let mut outputs = vec![Matrix::zeros(SIZE, SIZE); rayon::current_num_threads()];
    let multiply = |out: &mut Matrix| {
        Faer::default().multiply_add(out.view_mut(), 1.0, operand.view(), operand.view())
    };
    let seconds = time(|| {
        outputs.par_iter_mut().for_each(multiply);
        Ok(())
    })?;
    Ok((2 * SIZE.pow(3) * outputs.len()) as f64 / seconds)
}

fn tiles() -> Result<()> {
    println!("\nnanoseconds an entry on one thread (distance, kernel and weighted sum)");
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build().expect("a thread");
    for features in [2, 8, 32, 128] {
        let (x, y) = cloud(20_000, features);
        let base = network_on(&x);
        print!("  {features:>3} features:");
        for builder in
            [base.clone().kernel(Gaussian), base.clone().kernel(Matern32), base.kernel(ThinPlate)]
        {
            let model = builder.fit(&x, &y)?;
            let seconds = pool.install(|| time(|| model.predict(&x)))?;
            print!(
                "  {} {:.2}",
                model.kernel().name(),
                1e9 * seconds / (x.rows() * CENTERS) as f64
            );
        }
        println!();
    }
    Ok(())
}

fn fits(rate: f64) -> Result<()> {
    println!(
        "\n{ROWS} rows, {FEATURES} features, {CENTERS} centers; the peak heap includes the data"
    );
    let (x, y) = cloud(ROWS, FEATURES);
    let base = network_on(&x);
    let flops = (ROWS * CENTERS * CENTERS) as f64;
    let jobs = [
        ("normal", flops, base.clone().solver(Normal::default())),
        ("qr", 2.0 * flops, base.clone().solver(Qr::default())),
        ("svd", 2.0 * flops, base.clone().solver(Svd::default())),
        (
            "k-means, normal",
            flops,
            base.clone().centers(KMeans::new(CENTERS)).solver(Normal::default()),
        ),
    ];
    for (name, flops, builder) in jobs {
        HEAP.reset_peak_usage();
        let seconds = time(|| builder.fit(&x, &y))?;
        let (share, peak) = (100.0 * flops / seconds / rate, HEAP.peak_usage_as_mb());
        println!(
            "  fit, {name:<16} {seconds:.3} s  {share:.0}% of the product's rate  {peak:.0} MiB"
        );
    }
    let model = base.fit(&x, &y)?;
    println!("  {:<21} {:.3} s", "predict", time(|| model.predict(&x))?);
    Ok(())
}

fn main() -> Result<()> {
    let rate = product_rate()?;
    println!(
        "faer's matrix product: {:.0} Gflop/s on {} threads",
        rate / 1e9,
        rayon::current_num_threads()
    );
    tiles()?;
    fits(rate)
}
