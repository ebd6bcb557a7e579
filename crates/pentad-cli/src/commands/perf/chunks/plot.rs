//! The efficiency table as an SVG: a panel for each sweep, and in it a line for each cache.

use std::fmt::{Result, Write};

use super::sweep::Sweep;
use super::{Curve, Options};

/// Okabe and Ito's colours, which the colour-blind can tell apart.
const COLOURS: [&str; 7] = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"];

const WIDTH: f64 = 900.0;
/// The size of a panel's plotting area, and the distance between panels.
const AREA: (f64, f64) = (360.0, 220.0);
const PITCH: (f64, f64) = (440.0, 310.0);
const LEGENDS_IN_A_ROW: usize = 5;

pub fn draw(options: &Options, curves: &[Curve]) -> std::result::Result<String, std::fmt::Error> {
    let top = 104.0 + 20.0 * options.cache.len().div_ceil(LEGENDS_IN_A_ROW) as f64;
    let (height, [rows, columns], [chunk_rows, chunk_columns]) =
        (top + 2.0 * PITCH.1 - 30.0, options.dataset, options.chunk);
    let mut svg = format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" viewBox="0 0 {WIDTH} {height}" font-family="sans-serif" font-size="12" fill="#222">
<title>Chunk cache efficiency</title>
<rect width="100%" height="100%" fill="white"/>
<text x="70" y="30" font-size="18" font-weight="bold">Chunk cache efficiency</text>
<text x="70" y="50">Bytes needed per byte through the filters, for {rows} × {columns} bytes in chunks of {chunk_rows} × {chunk_columns}</text>
"##
    );
    for (index, cache) in options.cache.iter().enumerate() {
        let (x, y) = (70 + 160 * (index % LEGENDS_IN_A_ROW), 72 + 20 * (index / LEGENDS_IN_A_ROW));
        writeln!(svg, r#"<path d="M{x} {y}h20" stroke="{}" stroke-width="3"/>"#, COLOURS[index % COLOURS.len()])?;
        writeln!(svg, r#"<text x="{}" y="{}">cache of {cache} chunks</text>"#, x + 26, y + 4)?;
    }
    let widest = options.window.iter().copied().fold(0.0, f64::max);
    for (index, sweep) in Sweep::ALL.into_iter().enumerate() {
        let (x, y) = (70.0 + PITCH.0 * (index % 2) as f64, top + PITCH.1 * (index / 2) as f64);
        writeln!(svg, r#"<g transform="translate({x} {y})">"#)?;
        panel(&mut svg, sweep, widest, curves.iter().filter(|curve| curve.sweep == sweep))?;
        svg.push_str("</g>\n");
    }
    Ok(svg + "</svg>\n")
}

fn panel<'a>(svg: &mut String, sweep: Sweep, widest: f64, curves: impl Iterator<Item = &'a Curve>) -> Result {
    let (width, height) = AREA;
    let unit = 10_f64.powf((widest / 8.0).log10().floor());
    let step = [1.0, 2.0, 5.0]
        .map(|factor| factor * unit)
        .into_iter()
        .find(|step| widest / step <= 8.0)
        .unwrap_or(10.0 * unit);
    let (steps, decimals) = ((widest / step - 1e-9).ceil(), (-step.log10().floor()).max(0.0) as usize);
    let (to_x, to_y) =
        (|side: f64| side / (steps * step) * width, |efficiency: f64| (1.0 - efficiency.min(1.0)) * height);

    writeln!(svg, r#"<text y="-14" font-size="14" font-weight="bold">{}</text>"#, sweep.title())?;
    for efficiency in (0..=5).map(|fifth| f64::from(fifth) / 5.0) {
        let (y, colour) = (to_y(efficiency), if efficiency == 0.0 { "#222" } else { "#ddd" });
        writeln!(svg, r#"<path d="M0 {y:.1}h{width}" stroke="{colour}"/>"#)?;
        writeln!(svg, r#"<text x="-8" y="{:.1}" text-anchor="end">{efficiency:.1}</text>"#, y + 4.0)?;
    }
    for side in (0..=steps as u32).map(|tick| f64::from(tick) * step) {
        writeln!(svg, r##"<path d="M{:.1} {height}v5" stroke="#222"/>"##, to_x(side))?;
        writeln!(
            svg,
            r#"<text x="{:.1}" y="{}" text-anchor="middle">{side:.decimals$}</text>"#,
            to_x(side),
            height + 19.0
        )?;
    }
    writeln!(
        svg,
        r#"<text x="{}" y="{}" text-anchor="middle">Side of the window, in chunks</text>"#,
        width / 2.0,
        height + 38.0
    )?;
    writeln!(
        svg,
        r#"<text transform="translate(-40 {}) rotate(-90)" text-anchor="middle">Efficiency</text>"#,
        height / 2.0
    )?;

    for (curve, colour) in curves.zip(COLOURS.iter().cycle()) {
        let place = |&(side, efficiency): &(f64, f64)| format!("{:.1},{:.1} ", to_x(side), to_y(efficiency));
        let points: String = curve.points.iter().map(place).collect();
        writeln!(svg, r#"<polyline points="{points}" fill="none" stroke="{colour}" stroke-width="2"/>"#)?;
        for &(side, efficiency) in &curve.points {
            let (x, y, cache) = (to_x(side), to_y(efficiency), curve.cache);
            let hint = format!("<title>cache {cache}, window {side}: {efficiency:.2}</title>");
            writeln!(svg, r#"<circle cx="{x:.1}" cy="{y:.1}" r="3.5" fill="{colour}">{hint}</circle>"#)?;
        }
    }
    Ok(())
}
