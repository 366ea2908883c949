//! CPU per call as an SVG bar chart, with one panel and one linear scale for each catalog size.

use crate::contender::Contender;
use crate::report::digits;

const LEFT: f64 = 130.0;
const LONGEST: f64 = 440.0;
const ROW: f64 = 24.0;

pub(crate) fn draw(bars: &[((Contender, usize), f64)]) -> String {
    let (mut body, mut y) = (String::new(), 0.0);
    for panel in bars.chunk_by(|a, b| a.0.1 == b.0.1) {
        let count = panel[0].0.1;
        let plural = if count == 1 { "" } else { "s" };
        y += ROW * 1.4;
        body += &format!(
            "<text x=\"12\" y=\"{y:.0}\" font-weight=\"bold\">Server CPU for one get_products call, {count} product{plural} (less is better)</text>\n"
        );
        let most = panel.iter().map(|bar| bar.1).fold(0.0, f64::max);
        for ((contender, _), micros) in panel {
            y += ROW;
            let width = (micros / most * LONGEST).max(1.0);
            let fill = if *contender == Contender::Seller {
                "#c2410c"
            } else {
                "#94a3b8"
            };
            body += &format!(
                "<text x=\"{}\" y=\"{y:.0}\" text-anchor=\"end\">{}</text>\
                 <rect x=\"{LEFT}\" y=\"{:.0}\" width=\"{width:.1}\" height=\"16\" fill=\"{fill}\"/>\
                 <text x=\"{:.0}\" y=\"{y:.0}\">{micros:.*} µs</text>\n",
                LEFT - 8.0,
                contender.name(),
                y - 13.0,
                LEFT + width + 6.0,
                digits(*micros),
            );
        }
    }
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"660\" height=\"{:.0}\" font-family=\"sans-serif\" font-size=\"13\">\n\
         <rect width=\"100%\" height=\"100%\" fill=\"white\"/>\n{body}</svg>\n",
        y + ROW * 0.8
    )
}
