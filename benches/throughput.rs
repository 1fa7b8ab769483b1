//! What has no peer: the share of faer's product rate, the gain from threads, single rows, formulas
//! and the stable basis.
//!
//! `cargo bench -p rbfnet-benches`

use std::hint::black_box;
use std::time::Instant;

use rayon::prelude::*;
use rbfnet::backends::Faer;
use rbfnet::centers::Random;
use rbfnet::kernels::{Formula, Gaussian, Matern32, ThinPlate};
use rbfnet::solvers::{Normal, Qr, Svd};
use rbfnet::{
    Backend, BasisKind, Builder, Centers, Comparison, Dataset, Matrix, Network, Penalty, Precision,
    Result, Tail, Width,
};

const ROWS: usize = 200_000;
/// Features and centers.
const SIZE_A: (usize, usize) = (8, 256);
const SIZE_B: (usize, usize) = (32, 1024);
const ROUNDS: usize = 7;

/// The seconds that `work` takes on this many threads.
fn time<T>(threads: usize, work: impl FnOnce() -> Result<T> + Send) -> Result<f64> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().expect("threads");
    pool.install(|| {
        let start = Instant::now();
        black_box(work()?);
        Ok(start.elapsed().as_secs_f64())
    })
}

/// The median of each of the figures of a few rounds. Figures that are compared are taken in the
/// same round, so that a busy spell of the machine slows them alike.
fn medians<const N: usize>(mut round: impl FnMut() -> Result<[f64; N]>) -> Result<[f64; N]> {
    let mut rounds: Vec<[f64; N]> = (0..ROUNDS).map(|_| round()).collect::<Result<_>>()?;
    Ok(std::array::from_fn(|figure| {
        rounds.sort_by(|a, b| a[figure].total_cmp(&b[figure]));
        rounds[ROUNDS / 2][figure]
    }))
}

fn cloud(rows: usize, columns: usize) -> (Matrix, Vec<f64>) {
    let mut random = Random::new(1);
    let x = Matrix::from_fn(rows, columns, |_, _| random.normal());
    let y = x.iter_rows().map(|row| row[0].sin() * row[1] + 0.1 * random.normal()).collect();
    (x, y)
}

fn network_on(x: &Matrix, centers: usize) -> Builder {
    let centers = Matrix::from_fn(centers, x.columns(), |i, j| x[(i, j)]);
    let width = Width::epsilon((x.columns() as f64).sqrt().recip());
    let builder = Network::builder().centers(Centers::given(&centers)).width(width);
    builder.penalty(Penalty::Weights).ridge(1e-2)
}

/// Flops a second, with each thread multiplying square matrices of its own.
fn product_rate(threads: usize) -> Result<f64> {
    const SIZE: usize = 2000;
    const REPEATS: usize = 4;
    let mut matrices = vec![[(); 2].map(|()| cloud(SIZE, SIZE).0); threads];
    let multiply = |[out, operand]: &mut [Matrix; 2]| {
        for _ in 0..REPEATS {
            Faer::default().multiply_add(out.view_mut(), 1.0, operand.view(), operand.view());
        }
    };
    let seconds = time(threads, || {
        matrices.par_iter_mut().for_each(multiply);
        Ok(())
    })?;
    Ok((2 * SIZE.pow(3) * REPEATS * threads) as f64 / seconds)
}

fn near_the_limit(threads: usize) -> Result<()> {
    let (features, centers) = SIZE_B;
    let (x, y) = cloud(ROWS, features);
    let (base, flops) = (network_on(&x, centers), (ROWS * centers * centers) as f64);
    println!("\n| Size B | Seconds | faer's Gflop/s | Share of that | {threads} threads over 1 |");
    println!("|---|--:|--:|--:|--:|");
    let fits = [
        ("normal", flops, base.clone().solver(Normal::default())),
        ("qr", 2.0 * flops, base.clone().solver(Qr::default())),
    ];
    for (name, flops, builder) in fits {
        let fit = || builder.fit(&x, &y);
        let [seconds, rate, share, gain] = medians(|| {
            let (rate, seconds) = (product_rate(threads)?, time(threads, fit)?);
            Ok([seconds, rate / 1e9, 100.0 * flops / seconds / rate, time(1, fit)? / seconds])
        })?;
        println!("| fit, {name} | {seconds:.2} | {rate:.0} | {share:.0}% | {gain:.2} |");
    }
    let model = base.fit(&x, &y)?;
    let [seconds, gain] = medians(|| {
        let seconds = time(threads, || model.predict(&x))?;
        Ok([seconds, time(1, || model.predict(&x))? / seconds])
    })?;
    println!("| predict | {seconds:.2} | | | {gain:.2} |");
    Ok(())
}

fn single_rows() -> Result<()> {
    let (features, centers) = SIZE_A;
    let (x, y) = cloud(20_000, features);
    let model = network_on(&x, centers).fit(&x, &y)?;
    let mut predictor = model.predictor();
    let mut each_row =
        || x.iter_rows().try_fold(0.0, |sum, row| Ok(sum + predictor.predict(row)?[0]));
    let [seconds] = medians(|| Ok([time(1, &mut each_row)?]))?;
    println!("\nOne row at size A: {:.2} microseconds", 1e6 * seconds / x.rows() as f64);
    Ok(())
}

fn entries() -> Result<()> {
    let (_, centers) = SIZE_A;
    println!("\nNanoseconds for a distance, its kernel and its share of the sum, on one thread:\n");
    println!("| Features | gaussian | matern32 | thin-plate |\n|--:|--:|--:|--:|");
    for features in [2, 8, 32, 128] {
        let (x, y) = cloud(20_000, features);
        let base = network_on(&x, centers);
        print!("| {features} |");
        for builder in
            [base.clone().kernel(Gaussian), base.clone().kernel(Matern32), base.kernel(ThinPlate)]
        {
            let model = builder.fit(&x, &y)?;
            let [seconds] = medians(|| Ok([time(1, || model.predict(&x))?]))?;
            print!(" {:.2} |", 1e9 * seconds / (x.rows() * centers) as f64);
        }
        println!();
    }
    Ok(())
}

fn formulas() -> Result<()> {
    let (features, centers) = SIZE_A;
    let (x, y) = cloud(50_000, features);
    let base = network_on(&x, centers);
    println!("\n| Kernel | Formula | Built-in ns | Formula's ns | Ratio | Target |");
    println!("|---|---|--:|--:|--:|--:|");
    for (built_in, text) in [
        (base.clone().kernel(Gaussian), "exp(-s^2)"),
        (base.clone().kernel(Matern32), "(1+sqrt(3)*s)*exp(-sqrt(3)*s)"),
        (base.clone().kernel(ThinPlate), "s^2*ln(s)"),
    ] {
        let built_in = built_in.fit(&x, &y)?;
        let formula = base.clone().kernel(text.parse::<Formula>()?).fit(&x, &y)?;
        let each = |model: &Network| {
            Ok(1e9 * time(1, || model.predict(&x))? / (x.rows() * centers) as f64)
        };
        let [own, typed, ratio] = medians(|| {
            let own = each(&built_in)?;
            each(&formula).map(|typed: f64| [own, typed, typed / own])
        })?;
        let name = &built_in.report().kernel;
        let missed = if ratio > 1.5 { ", missed" } else { "" };
        println!("| {name} | `{text}` | {own:.2} | {typed:.2} | {ratio:.2} | 1.5{missed} |");
    }
    Ok(())
}

fn stable_basis() -> Result<()> {
    const SITES: usize = 250;
    let mut random = Random::new(1);
    let x = Matrix::from_fn(SITES, 2, |_, _| random.uniform());
    let y = Vec::from_iter(x.iter_rows().map(|row| (3.0 * row[0]).sin() * (2.0 * row[1]).cos()));
    let base =
        Network::builder().centers(Centers::all()).tail(Tail::None).width(Width::epsilon(0.1));
    let comparison = Comparison::default().precisions([Precision::Extended]);
    let comparison = comparison.bases([BasisKind::Kernel, BasisKind::Stable]);
    let stable = base.clone().basis(BasisKind::Stable);
    println!(
        "\n| {SITES} sites in double-double | Seconds | Off by | Stable fit's seconds | Ratio | Target |"
    );
    println!("|---|--:|--:|--:|--:|--:|");
    for (name, builder) in
        [("qr", base.clone().solver(Qr::default())), ("svd", base.solver(Svd::default()))]
    {
        let [extended, off, own, ratio] = medians(|| {
            let trials = builder.compare(&Dataset::regression(&x, &y), &comparison)?;
            let extended = trials.iter().find(|trial| trial.solver == name).expect("a trial");
            let own = time(rayon::current_num_threads(), || stable.fit(&x, &y))?;
            Ok([
                extended.seconds,
                extended.deviation.unwrap_or(f64::NAN),
                own,
                extended.seconds / own,
            ])
        })?;
        let missed = if ratio < 10.0 { ", missed" } else { "" };
        println!("| {name} | {extended:.3} | {off:.0e} | {own:.3} | {ratio:.1} | 10{missed} |");
    }
    Ok(())
}

fn main() -> Result<()> {
    stable_basis()?;
    formulas()?;
    single_rows()?;
    entries()?;
    near_the_limit(rayon::current_num_threads())
}
