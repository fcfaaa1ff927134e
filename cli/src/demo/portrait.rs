//! The robot's screen in half-block characters, each of which shows two square pixels.

use std::fmt::Write;

use bunraku_proto::v1::Screen;

/// The screen, shrunk to fit so many columns and rows.
pub fn lines(screen: &Screen, columns: usize, rows: usize) -> Vec<String> {
    let (width, height) = (screen.width_px as usize, screen.height_px as usize);
    let pixels = screen.rgb565.as_chunks::<2>().0;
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
            let pixel = usize::from(u16::from_le_bytes(pixel));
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

    fn screen(width_px: u32, height_px: u32, pixels: &[u16]) -> Screen {
        let rgb565: Vec<_> = pixels.iter().flat_map(|pixel| pixel.to_le_bytes()).collect();
        Screen { width_px, height_px, rgb565 }
    }

    #[test]
    fn a_cell_shows_its_upper_pixel_over_its_lower() {
        let lines = lines(&screen(1, 2, &[0xf800, 0x001f]), 80, 24);
        assert_eq!(lines, ["\x1b[38;2;255;0;0m\x1b[48;2;0;0;255m▀"]);
    }

    #[test]
    fn the_face_fits_any_terminal() {
        let screen = screen(184, 96, &vec![0x07e0; 184 * 96]);
        for (columns, rows) in [(0, 0), (1, 1), (3, 90), (80, 0), (80, 15), (80, 50), (300, 90)] {
            let lines = lines(&screen, columns, rows);
            assert!(lines.len() <= rows);
            assert!(lines.iter().all(|line| line.matches('▀').count() <= columns));
        }
        assert_eq!(lines(&screen, 300, 90).len(), 48);
    }
}
