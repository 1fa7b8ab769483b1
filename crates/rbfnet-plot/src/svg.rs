//! Drawing a figure.

use std::io;
use std::mem::discriminant;

use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::Color as _;
use plotters::style::text_anchor::{HPos, Pos, VPos};
use rbfnet_core::text::printable;

use crate::axis::Scale;
use crate::{Axis, Color, Figure, Layer, Mark, Panel, Point, Ticks};

/// plotters rounds to whole units, so it draws on this many for each pixel.
const ZOOM: f64 = 10.0;
const FONT: &str = "DejaVu Sans, Verdana, sans-serif";
/// Sizes in pixels. A character is about this wide.
const CHARACTER: f64 = 7.0;
const TITLE_HEIGHT: f64 = 36.0;
const MARGIN: f64 = 10.0;
const RIGHT_MARGIN: f64 = 16.0;
/// The width and the height that a map may take within its axes, and the width that a title needs.
const LARGEST_MAP: [f64; 2] = [900.0, 600.0];
const LEAST_WIDTH: f64 = 340.0;
const LEGEND_ROW: f64 = 17.0;
const LEGEND_ROWS: usize = 22;
const LEGEND_COLUMNS: usize = 2;
/// Longer names are cut to this many characters.
const NAME: usize = 24;
const LEGEND_NAME: usize = 36;
const TITLE: usize = 60;

type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
type Drawn = Result<(), DrawingAreaErrorKind<io::Error>>;
type Unit = (i32, i32);

fn units(pixels: f64) -> i32 {
    (pixels * ZOOM).round() as i32
}

fn paint(Color([red, green, blue], opacity): Color) -> RGBAColor {
    RGBAColor(red, green, blue, opacity)
}

fn stroke(color: Color, pixels: f64) -> ShapeStyle {
    paint(color).stroke_width(units(pixels) as u32)
}

fn font(pixels: f64, color: Color) -> TextStyle<'static> {
    // plotters divides a font's size by this.
    (FONT, 1.24 * pixels * ZOOM).into_font().color(&paint(color))
}

/// Text that is valid in XML and at most this long. plotters escapes its markup.
fn fitted(text: &str, characters: usize) -> String {
    let text = printable(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}");
    if text.chars().count() <= characters {
        text
    } else {
        text.chars().take(characters - 1).chain(['…']).collect()
    }
}

fn width_of<'a>(texts: impl Iterator<Item = &'a String>, most: usize) -> f64 {
    texts.map(|text| CHARACTER * text.chars().count().min(most) as f64).fold(0.0, f64::max)
}

impl Figure {
    pub fn svg(&self) -> io::Result<String> {
        let (across, down) = (self.panels.len().clamp(1, 2), self.panels.len().div_ceil(2).max(1));
        let legend = self.panels.iter().map(Panel::legend_width).fold(0.0, f64::max);
        let [width, height] = match &self.panels[..] {
            [only] => only.size_as_map().unwrap_or([640.0, 430.0]),
            _ => [470.0, 430.0],
        };
        let (width, height) =
            (across as f64 * (legend + width), TITLE_HEIGHT + down as f64 * height);
        let mut svg = String::new();
        let draw = |svg: &mut String| {
            let root = SVGBackend::with_string(svg, (units(width) as u32, units(height) as u32))
                .into_drawing_area();
            root.fill(&WHITE)?;
            let style = font(15.0, Color::BLACK).pos(Pos::new(HPos::Center, VPos::Center));
            root.draw_text(
                &fitted(&self.title, (width / 8.5) as usize),
                &style,
                (units(width / 2.0), units(22.0)),
            )?;
            let areas = root.split_vertically(units(TITLE_HEIGHT)).1.split_evenly((down, across));
            self.panels.iter().zip(&areas).try_for_each(|(panel, area)| panel.draw(area))?;
            root.present()
        };
        draw(&mut svg).map_err(io::Error::other)?;
        let size = format!("width=\"{}\" height=\"{}\"", units(width), units(height));
        Ok(svg.replacen(
            &size,
            &format!("width=\"{width}\" height=\"{height}\" stroke-linejoin=\"round\""),
            1,
        ))
    }
}

impl Axis {
    fn scale(&self) -> Scale {
        let ticks =
            self.labelled_ticks().into_iter().map(|(value, text)| (value, fitted(&text, NAME)));
        Scale { range: self.range, ticks: ticks.collect() }
    }
}

impl Panel {
    /// Each label, with the first layer of each kind of mark that has it.
    fn legend(&self) -> Vec<(&String, Vec<&Layer>)> {
        let mut entries = Vec::<(&String, Vec<&Layer>)>::new();
        for (label, layer) in
            self.layers.iter().filter_map(|layer| Some((layer.label.as_ref()?, layer)))
        {
            let is_alike = |other: &&Layer| discriminant(&other.mark) == discriminant(&layer.mark);
            match entries.iter_mut().find(|entry| entry.0 == label) {
                Some((_, layers)) if layers.iter().any(is_alike) => {}
                Some((_, layers)) => layers.push(layer),
                None => entries.push((label, vec![layer])),
            }
        }
        entries
    }

    fn legend_column_width(&self) -> f64 {
        36.0 + width_of(self.legend().iter().map(|entry| entry.0), LEGEND_NAME)
    }

    fn legend_width(&self) -> f64 {
        let columns = self.legend().len().div_ceil(LEGEND_ROWS).min(LEGEND_COLUMNS);
        columns as f64 * self.legend_column_width()
    }

    /// Its width over its height, if both axes are drawn to one scale.
    fn aspect(&self) -> Option<f64> {
        let length = |axis: &Axis| Some(axis.unit? * (axis.range[1] - axis.range[0]));
        Some(length(&self.x)? / length(&self.y)?)
    }

    /// The size, without the legend, that it fills if it is a map.
    fn size_as_map(&self) -> Option<[f64; 2]> {
        let aspect = self.aspect()?;
        let height = LARGEST_MAP[1].min(LARGEST_MAP[0] / aspect);
        let labels = width_of(self.y.scale().ticks.iter().map(|tick| &tick.1), NAME);
        let legend = 22.0 + LEGEND_ROW * self.legend().len().min(LEGEND_ROWS) as f64;
        let width = aspect * height + labels + 32.0 + MARGIN + RIGHT_MARGIN;
        Some([width.max(LEAST_WIDTH).round(), (height + 42.0 + 2.0 * MARGIN).max(legend).round()])
    }

    fn draw(&self, area: &Area) -> Drawn {
        let (plot, legend) =
            area.split_horizontally(area.dim_in_pixel().0 as i32 - units(self.legend_width()));
        let (mut x, mut y) = (self.x.scale(), self.y.scale());
        let [x_width, y_width] =
            [&x, &y].map(|scale| width_of(scale.ticks.iter().map(|tick| &tick.1), NAME));
        let room = f64::from(plot.dim_in_pixel().0) / ZOOM - y_width - 60.0;
        let upright =
            matches!(self.x.ticks, Ticks::Names(_)) && x_width * x.ticks.len() as f64 > room;
        let tick_font =
            |scale: &Scale| font((300.0 / scale.ticks.len() as f64).min(11.0), Color::BLACK);
        let (x_font, y_font) = (tick_font(&x), tick_font(&y));
        if matches!(self.x.ticks, Ticks::Dates) {
            x.thin_to(room, x_width);
        }
        let x_names = if upright { x.ticks.clone() } else { Vec::new() };

        let plot = match &*self.title {
            "" => plot,
            title => plot.titled(&fitted(title, TITLE), font(13.0, Color::BLACK))?,
        };
        let mut builder = ChartBuilder::on(&plot);
        builder
            .margin(units(MARGIN))
            .margin_right(units(RIGHT_MARGIN))
            .y_label_area_size(units(y_width + 32.0));
        builder.x_label_area_size(units(if upright { x_width + 28.0 } else { 42.0 }));
        if let Some(aspect) = self.aspect() {
            // The chart is laid out once to learn its size, and what is too much then becomes margin.
            let (width, height) =
                builder.build_cartesian_2d(0..1, 0..1)?.plotting_area().dim_in_pixel();
            let [width, height] = [width, height].map(|side| f64::from(side) / ZOOM);
            let spare = (width - aspect * height).max(0.0);
            builder.margin_left(units(MARGIN + spare));
            builder.margin_bottom(units(MARGIN + (height - width / aspect).max(0.0)));
            x.thin_to(width - spare, x_width + CHARACTER);
            y.thin_to(height.min(width / aspect), LEGEND_ROW);
        }
        let mut chart = builder.build_cartesian_2d(x, y)?;
        let blank = |_: &f64| String::new();
        let mut mesh = chart.configure_mesh();
        if upright {
            mesh.x_label_formatter(&blank);
        }
        mesh.x_desc(fitted(&self.x.label, 2 * NAME))
            .y_desc(fitted(&self.y.label, 2 * NAME))
            .axis_desc_style(font(12.0, Color::BLACK))
            .x_label_style(x_font.clone())
            .y_label_style(y_font)
            .axis_style(stroke(Color::GRAY, 1.0))
            .bold_line_style(stroke(Color::GRAY.opacity(0.15), 1.0))
            .set_all_tick_mark_size(units(4.0))
            .draw()?;

        let (left, top) = area.get_base_pixel();
        let place = |point: &Point| {
            let (x, y) = chart.backend_coord(point);
            (x - left, y - top)
        };
        let upright_font =
            x_font.transform(FontTransform::Rotate270).pos(Pos::new(HPos::Right, VPos::Center));
        for (value, name) in x_names {
            let (x, y) = place(&(value, self.y.range[0]));
            area.draw_text(&name, &upright_font, (x, y + units(8.0)))?;
        }
        let inside = |&(x, y): &Point| self.x.contains(x) && self.y.contains(y);
        self.layers
            .iter()
            .try_for_each(|layer| draw_mark(area, &layer.mark, layer.color, &inside, &place))?;
        self.draw_legend(&legend)
    }

    fn draw_legend(&self, area: &Area) -> Drawn {
        let (entries, style) =
            (self.legend(), font(11.0, Color::BLACK).pos(Pos::new(HPos::Left, VPos::Center)));
        let (room, width) = (LEGEND_ROWS * LEGEND_COLUMNS, self.legend_column_width());
        for (number, (label, layers)) in entries.iter().enumerate().take(room) {
            let (left, y) = (
                width * (number / LEGEND_ROWS) as f64,
                22.0 + LEGEND_ROW * (number % LEGEND_ROWS) as f64,
            );
            let place = |&(x, y): &Point| (units(left + x), units(y));
            if number + 1 == room && entries.len() > room {
                let rest = format!("and {} more", entries.len() - number);
                return area.draw_text(&rest, &style, place(&(0.0, y)));
            }
            for layer in layers {
                let sample = match layer.mark {
                    Mark::Line(_, width) => Mark::Line(vec![(0.0, y), (18.0, y)], width),
                    Mark::Dots(_, _, shape) => Mark::Dots(vec![(9.0, y)], 3.5, shape),
                    Mark::Crosses(_) => Mark::Crosses(vec![(9.0, y)]),
                    Mark::Areas(_) | Mark::Text(..) => {
                        Mark::rectangle([0.0, 18.0], [y - 7.0, y + 7.0])
                    }
                };
                draw_mark(area, &sample, layer.color, &|_| true, &place)?;
            }
            area.draw_text(&fitted(label, LEGEND_NAME), &style, place(&(24.0, y)))?;
        }
        Ok(())
    }
}

fn draw_mark(
    area: &Area,
    mark: &Mark,
    color: Color,
    inside: &dyn Fn(&Point) -> bool,
    place: &dyn Fn(&Point) -> Unit,
) -> Drawn {
    let placed = |points: &[Point]| Vec::from_iter(points.iter().map(place));
    let visible =
        |points: &[Point]| Vec::from_iter(points.iter().filter(|point| inside(point)).map(place));
    match mark {
        Mark::Line(points, width) => {
            let mut pieces = points.split(|point| !inside(point)).filter(|piece| piece.len() > 1);
            pieces.try_for_each(|piece| {
                area.draw(&PathElement::new(placed(piece), stroke(color, *width)))
            })
        }
        Mark::Areas(outlines) => outlines
            .iter()
            .try_for_each(|outline| area.draw(&Polygon::new(placed(outline), paint(color)))),
        Mark::Dots(points, radius, shape) => visible(points)
            .into_iter()
            .try_for_each(|at| draw_dot(area, at, *radius, *shape, color)),
        Mark::Crosses(points) => {
            let crosses = |style: ShapeStyle| {
                visible(points)
                    .into_iter()
                    .try_for_each(|at| area.draw(&Cross::new(at, units(3.5), style)))
            };
            crosses(stroke(Color::WHITE, 3.2)).and_then(|()| crosses(stroke(color, 1.6)))
        }
        Mark::Text(point, text) => area.draw_text(
            text,
            &font(11.0, color).pos(Pos::new(HPos::Center, VPos::Center)),
            place(point),
        ),
    }
}

/// A circle, triangle, square, or triangle on its tip, or diamond.
fn draw_dot(area: &Area, (x, y): Unit, radius: f64, shape: usize, color: Color) -> Drawn {
    let (corners, turn) = match shape % 5 {
        0 => return area.draw(&Circle::new((x, y), units(radius), paint(color).filled())),
        1 => (3, 0.5),
        2 => (4, 0.125),
        3 => (3, 0.0),
        _ => (4, 0.0),
    };
    let corner = |corner: i32| {
        let (sine, cosine) =
            (std::f64::consts::TAU * (f64::from(corner) / f64::from(corners) + turn)).sin_cos();
        (x + units(1.35 * radius * sine), y + units(1.35 * radius * cosine))
    };
    area.draw(&Polygon::new(Vec::from_iter((0..corners).map(corner)), paint(color)))
}
