use adcp_a2a_kit::money;

#[test]
fn sums_and_products_are_those_of_whole_cents() {
    let mut random = fastrand::Rng::with_seed(1);
    let amount = |digits: i64, places: u32| format!("{digits}e-{places}").parse::<f64>().unwrap();
    for _ in 0..2000 {
        let (a, b) = (random.i64(-9_999_999..9_999_999), random.i64(0..99_999_999));
        assert_eq!(money::sum([amount(a, 2), amount(b, 2)]), amount(a + b, 2));
        assert_eq!(money::times(amount(a, 2), amount(b, 3)), amount(a * b, 5));
    }
    assert_eq!(money::sum([]).to_string(), "0");
    assert_eq!(money::sum([1e300, 1e-300]), 1e300);
    assert!(money::times(f64::NAN, 2.0).is_nan());
}

#[test]
fn rounding_knows_the_currency_and_the_decimal_that_was_written() {
    for (amount, currency, rounded) in [
        (1.005, "USD", 1.01),
        (-1.005, "EUR", -1.01),
        (99.5, "JPY", 100.0),
        (1.0005, "KWD", 1.001),
        (1e-300, "USD", 0.0),
        (1e300, "USD", 1e300),
    ] {
        assert_eq!(money::round(amount, currency), rounded);
    }
}

#[test]
fn shares_add_up_and_are_within_a_cent_of_fair() {
    let mut random = fastrand::Rng::with_seed(2);
    for _ in 0..500 {
        let total = f64::from(random.u32(..)) / 100.0;
        let weights: Vec<_> = (0..random.usize(1..9))
            .map(|_| f64::from(random.u16(1..)))
            .collect();
        let shares = money::split(total, &weights, "USD");
        assert_eq!(money::sum(shares.clone()), total);
        for (share, weight) in shares.iter().zip(&weights) {
            assert!((share - total * weight / weights.iter().sum::<f64>()).abs() < 0.0101);
        }
    }
    assert_eq!(money::split(1.0, &[0.0, 0.0], "USD"), [0.5, 0.5]);
}
