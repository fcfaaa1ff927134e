//! The robot's screen in half-block characters, each of which shows two square pixels.

use std::fmt::Write;

/// A screen's RGB565 pixels, shrunk to fit so many columns and rows.
pub fn lines(pixels: &[u16], size_px: [u32; 2], columns: usize, rows: usize) -> Vec<String> {
    let [width, height] = size_px.map(|side| side as usize);
    if pixels.is_empty() || pixels.len() != width * height {
        return Vec::new();
    }
    let columns = columns.min(width).min(rows * 2 * width / height);
    let rows = (columns * height + width) / (2 * width);

    // The mean of the pixels under a half of a cell.
    let colour = |column: usize, half: usize| {
        let span = |index: usize, parts: usize, whole: usize| {
            let start = index * whole / parts;
            start..((index + 1) * whole / parts).max(start + 1)
        };
        let (across, down) = (span(column, columns, width), span(half, rows * 2, height));
        let (count, mut sums) = (across.len() * down.len(), [0; 3]);
        for &pixel in down.flat_map(|y| &pixels[y * width..][across.clone()]) {
            let pixel = usize::from(pixel);
            sums = [sums[0] + (pixel >> 11), sums[1] + (pixel >> 5 & 63), sums[2] + (pixel & 31)];
        }
        [sums[0] * 255 / 31 / count, sums[1] * 255 / 63 / count, sums[2] * 255 / 31 / count]
    };
    let line = |row: usize| {
        let (mut text, mut pens) = (String::new(), [None; 2]);
        for column in 0..columns {
            for (half, code) in [38, 48].into_iter().enumerate() {
                let wanted @ [red, green, blue] = colour(column, row * 2 + half);
                if pens[half].replace(wanted) != Some(wanted) {
                    let _ = write!(text, "\x1b[{code};2;{red};{green};{blue}m");
                }
            }
            text.push('▀');
        }
        text
    };
    (0..rows).map(line).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cell_shows_its_upper_pixel_over_its_lower() {
        let lines = lines(&[0xf800, 0x001f], [1, 2], 80, 24);
        assert_eq!(lines, ["\x1b[38;2;255;0;0m\x1b[48;2;0;0;255m▀"]);
    }

    #[test]
    fn the_face_fits_any_terminal() {
        let screen = vec![0x07e0; 184 * 96];
        for (columns, rows) in [(0, 0), (1, 1), (3, 90), (80, 0), (80, 15), (80, 50), (300, 90)] {
            let lines = lines(&screen, [184, 96], columns, rows);
            assert!(lines.len() <= rows);
            assert!(lines.iter().all(|line| line.matches('▀').count() <= columns));
        }
        assert_eq!(lines(&screen, [184, 96], 300, 90).len(), 48);
    }
}
