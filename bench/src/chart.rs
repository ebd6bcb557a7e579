//! The speed-ups as an SVG, on a logarithmic axis.

use crate::report::Row;
use crate::turns::Side;

const LEFT: f64 = 170.0;
const TOP: f64 = 50.0;
const PITCH: f64 = 18.0;
/// The width of the axis.
const AXIS: f64 = 660.0;

pub fn draw(rows: &[Row], c_face: &str) -> String {
    let mut rows: Vec<_> = rows.iter().collect();
    rows.sort_by(|a, b| b.gain(Side::C).unwrap_or(1.0).total_cmp(&a.gain(Side::C).unwrap_or(1.0)));
    let powers =
        || rows.iter().flat_map(|row| [Side::Rust, Side::C].map(|side| row.gain(side))).flatten().map(f64::log2);
    let (low, high) = (powers().fold(0.0, f64::min).floor(), powers().fold(1.0, f64::max).ceil());
    let place = |gain: f64| (LEFT + AXIS * (gain.log2() - low) / (high - low)).round();
    let (width, height) = (LEFT + AXIS + 30.0, TOP + PITCH * rows.len() as f64 + 10.0);
    let mut parts = vec![format!(
        "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 {width} {height}' font-family='sans-serif' font-size='12'>\n\
         <rect width='100%' height='100%' fill='white'/>\n\
         <text x='10' y='18' font-weight='bold'>Speed beside libhdf5 2.2.0</text>"
    )];
    for gain in (low as i32..=high as i32).map(|power| 2_f64.powi(power)) {
        let (x, colour) = (place(gain), if gain == 1.0 { "black" } else { "#ddd" });
        parts.push(format!("<path d='M{x} {}V{height}' stroke='{colour}'/>", TOP - 4.0));
        parts.push(format!("<text x='{x}' y='{}' text-anchor='middle'>{gain}x</text>", TOP - 8.0));
    }
    let faces = [(Side::Rust, "Rust API", "#d55e00", 2.0), (Side::C, c_face, "#0072b2", 9.0)];
    for (index, row) in rows.iter().enumerate() {
        let y = TOP + PITCH * index as f64;
        parts.push(format!("<text x='{}' y='{}' text-anchor='end'>{}</text>", LEFT - 8.0, y + 13.0, row.title));
        for (side, _, colour, offset) in faces {
            let (start, end) = (place(1.0), place(row.gain(side).unwrap_or(1.0)));
            parts.push(format!("<path d='M{start} {}H{end}' stroke='{colour}' stroke-width='6'/>", y + offset + 3.0));
        }
    }
    for (_, name, colour, offset) in faces {
        parts.push(format!("<text x='{}' y='18' fill='{colour}'>\u{25a0} {name}</text>", 300.0 + 13.0 * offset));
    }
    parts.join("\n") + "\n</svg>\n"
}
