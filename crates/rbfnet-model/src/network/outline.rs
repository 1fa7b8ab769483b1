//! The outline of some sites in the plane: their convex hull, less its bays (the chi-shape of Duckham et al., 2008).

type Point = [f64; 2];

/// An edge spans a bay if it is longer than this many spacings of the sites, and than this share of their extent.
const SPACINGS: f64 = 8.0;
const SHARE_OF_EXTENT: f64 = 0.15;
/// Each cut takes a pass over the sites.
const MOST_CUTS: usize = 64;

/// Its corners run counterclockwise, and the first comes again at the end.
#[derive(Debug, Clone)]
pub(super) struct Outline(Vec<Point>);

fn step(from: Point, to: Point) -> Point {
    [to[0] - from[0], to[1] - from[1]]
}

fn dot(a: Point, b: Point) -> f64 {
    a[0] * b[0] + a[1] * b[1]
}

fn square(a: Point, b: Point) -> f64 {
    dot(step(a, b), step(a, b))
}

/// Positive if the way from `a` through `b` to `c` turns left.
fn turn(a: Point, b: Point, c: Point) -> f64 {
    (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])
}

impl Outline {
    /// Of at least one site.
    pub fn new(mut sites: Vec<Point>, spacing: f64) -> Self {
        let mut corners = convex_hull(&mut sites);
        let extent = corners.iter().map(|&it| square(corners[0], it)).fold(0.0, f64::max).sqrt();
        let longest = (SPACINGS * spacing).max(SHARE_OF_EXTENT * extent).powi(2);
        let mut kept = Vec::new();
        for _ in 0..MOST_CUTS {
            let edges = corners.iter().zip(&corners[1..]).map(|(&a, &b)| (a, b)).enumerate();
            let open =
                edges.filter(|&(_, (a, b))| square(a, b) > longest && !kept.contains(&(a, b)));
            let Some((place, (a, b))) =
                open.max_by(|x, y| square(x.1.0, x.1.1).total_cmp(&square(y.1.0, y.1.1)))
            else {
                break;
            };
            // The site that sees the edge under the widest angle makes a triangle with it that holds no other.
            let cosine = |site: Point| {
                dot(step(site, a), step(site, b)) / (square(site, a) * square(site, b)).sqrt()
            };
            let within =
                sites.iter().filter(|&&site| site != a && site != b && turn(a, b, site) >= 0.0);
            match within.map(|&site| (cosine(site), site)).min_by(|x, y| x.0.total_cmp(&y.0)) {
                Some((_, site)) if !corners.contains(&site) => corners.insert(place + 1, site),
                _ => kept.push((a, b)),
            }
        }
        Self(corners)
    }

    /// Zero within it.
    pub fn distance_outside(&self, point: Point) -> f64 {
        let edges = || self.0.iter().zip(&self.0[1..]).map(|(&a, &b)| (a, b));
        // A ray to the east crosses the outline an odd number of times from within.
        let crosses = |&(a, b): &(Point, Point)| {
            (a[1] <= point[1]) != (b[1] <= point[1]) && (turn(a, b, point) > 0.0) == (b[1] > a[1])
        };
        if edges().filter(crosses).count() % 2 == 1 {
            return 0.0;
        }
        let to_edge = |(a, b): (Point, Point)| {
            let edge = step(a, b);
            let share =
                (dot(edge, step(a, point)) / square(a, b).max(f64::MIN_POSITIVE)).clamp(0.0, 1.0);
            square([a[0] + share * edge[0], a[1] + share * edge[1]], point)
        };
        edges().map(to_edge).fold(f64::INFINITY, f64::min).sqrt()
    }
}

/// By Andrew's monotone chain (1979).
fn convex_hull(points: &mut [Point]) -> Vec<Point> {
    points.sort_by(|a, b| a[0].total_cmp(&b[0]).then(a[1].total_cmp(&b[1])));
    let mut hull = Vec::new();
    for _lower_then_upper in 0..2 {
        let start = hull.len();
        for &point in &*points {
            while matches!(hull[start..], [.., a, b] if turn(a, b, point) <= 0.0) {
                hull.pop();
            }
            hull.push(point);
        }
        points.reverse();
    }
    hull
}
