//! The one-bit screen, of which only every other row is lit, to spare the panel.

const WIDTH: usize = 128;
/// Pairs of rows.
const CELLS: usize = 32;
/// Data of exactly this length is a plain bitmap.
const RAW: usize = 1_024;

/// Columns from the left. Bit `k` says whether row `2k` or the one below it is lit.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Face(pub [u32; WIDTH]);

impl Face {
    pub fn from_pixels(pixels: &[u16]) -> Self {
        let mut columns = [0; WIDTH];
        for (y, row) in pixels.chunks(WIDTH).take(2 * CELLS).enumerate() {
            for (column, &pixel) in columns.iter_mut().zip(row) {
                *column |= u32::from(pixel != 0) << (y / 2);
            }
        }
        Self(columns)
    }

    /// Runs only: decoders disagree about the codes that skip and copy columns.
    pub fn encode(&self, odd_rows: bool) -> Vec<u8> {
        let lit = 1 << u8::from(odd_rows);
        let cells = |column: u32| -> [u8; CELLS] {
            std::array::from_fn(|cell| ((column >> cell) & 1) as u8 * lit)
        };
        let mut code = Vec::new();
        for column in self.0.map(cells) {
            let runs = column.chunk_by(|a, b| a == b);
            code.extend(runs.map(|run| 0x80 | ((run.len() as u8 - 1) << 2) | run[0]));
        }
        if code.len() < RAW {
            return code;
        }
        let rows =
            |column| cells(column).iter().rfold(0, |all, &cell| (all << 2) | u64::from(cell));
        self.0.into_iter().map(rows).flat_map(u64::to_le_bytes).collect()
    }
}
