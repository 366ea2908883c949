//! Arithmetic on amounts as the decimals that buyers wrote, so that 4.1 × 3 is 12.3 on the wire and
//! not 12.299999999999999. Beyond 38 digits it falls back on floating point.

/// ISO 4217's currencies that don't have two decimals.
const NO_DECIMALS: [&str; 17] = [
    "BIF", "CLP", "DJF", "GNF", "ISK", "JPY", "KMF", "KRW", "PYG", "RWF", "UGX", "UYI", "VND",
    "VUV", "XAF", "XOF", "XPF",
];
const THREE_DECIMALS: [&str; 7] = ["BHD", "IQD", "JOD", "KWD", "LYD", "OMR", "TND"];
const FOUR_DECIMALS: [&str; 2] = ["CLF", "UYW"];

/// `digits` ÷ 10 to the power of `places`.
#[derive(Clone, Copy)]
struct Decimal {
    digits: i128,
    places: u32,
}

impl Decimal {
    /// Rust prints the shortest decimal that reads back as the same number, which is the buyer's.
    fn of(amount: f64) -> Option<Self> {
        let text = amount.to_string();
        let (whole, fraction) = text.split_once('.').unwrap_or((&text, ""));
        let digits = format!("{whole}{fraction}").parse().ok()?;
        Some(Self {
            digits,
            places: fraction.len() as u32,
        })
    }

    /// The digits at another number of places. A half goes away from zero.
    fn digits_at(self, places: u32) -> Option<i128> {
        let scale = 10_i128.checked_pow(places.abs_diff(self.places))?;
        if places >= self.places {
            return self.digits.checked_mul(scale);
        }
        Some(
            self.digits
                .checked_add(self.digits.signum() * (scale / 2))?
                / scale,
        )
    }
}

fn to_f64(digits: i128, places: u32) -> Option<f64> {
    format!("{digits}e-{places}").parse().ok()
}

fn places_of(currency: &str) -> u32 {
    let lists = [
        (&NO_DECIMALS[..], 0),
        (&THREE_DECIMALS, 3),
        (&FOUR_DECIMALS, 4),
    ];
    lists
        .iter()
        .find(|(codes, _)| codes.contains(&currency))
        .map_or(2, |(_, places)| *places)
}

/// The sum of the amounts. Negate one to subtract it.
pub fn sum(amounts: impl IntoIterator<Item = f64>) -> f64 {
    let exact = |a: f64, b: f64| {
        let (a, b) = (Decimal::of(a)?, Decimal::of(b)?);
        let places = a.places.max(b.places);
        to_f64(
            a.digits_at(places)?.checked_add(b.digits_at(places)?)?,
            places,
        )
    };
    amounts
        .into_iter()
        .fold(0.0, |a, b| exact(a, b).unwrap_or(a + b))
}

/// An amount times a factor, such as a price times a number of thousands.
pub fn times(amount: f64, factor: f64) -> f64 {
    let exact = || {
        let (a, b) = (Decimal::of(amount)?, Decimal::of(factor)?);
        to_f64(a.digits.checked_mul(b.digits)?, a.places + b.places)
    };
    exact().unwrap_or(amount * factor)
}

/// Rounds an amount to the currency's decimals: 1.005 USD becomes 1.01. A half goes away from zero.
pub fn round(amount: f64, currency: &str) -> f64 {
    let places = places_of(currency);
    let exact = || to_f64(Decimal::of(amount)?.digits_at(places)?, places);
    exact().unwrap_or_else(|| amount.round())
}

/// Shares a total out in proportion to the weights, or equally if they are all zero. The shares
/// are rounded to the currency's decimals, and add up to the rounded total.
pub fn split(total: f64, weights: &[f64], currency: &str) -> Vec<f64> {
    let (total, whole) = (round(total, currency), weights.iter().sum::<f64>());
    let (mut weight_so_far, mut given) = (0.0, 0.0);
    // Each share brings the sum so far to where it should be, so that rounding can't add up.
    let share = |(weight, count): (&f64, u32)| {
        weight_so_far += weight;
        let fraction = if whole > 0.0 {
            weight_so_far / whole
        } else {
            f64::from(count) / weights.len() as f64
        };
        let due = round(total * fraction, currency);
        sum([due, -std::mem::replace(&mut given, due)])
    };
    weights.iter().zip(1..).map(share).collect()
}
