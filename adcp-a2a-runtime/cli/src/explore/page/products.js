// Products as cards, and the request that buys one.

import { chip, list, make, text } from './dom.js';

/**
 * @typedef {Record<string, any>} Product
 * @typedef {Record<string, any>} Price one of a product's `pricing_options`
 */

const USUAL_BUDGET = 1000;

/** @type {(name: unknown) => string} */
const words = (name) => text(name).replaceAll('_', ' ');

/** @type {(amount: unknown, currency: unknown) => string} */
function money(amount, currency) {
  if (typeof amount !== 'number' || !/^[A-Z]{3}$/.test(text(currency))) return `${text(amount)} ${text(currency)}`;
  const digits = { trailingZeroDisplay: 'stripIfInteger', maximumFractionDigits: 6 };
  return amount.toLocaleString(undefined, { style: 'currency', currency, ...digits });
}

/** @type {(price: Price) => string} */
function amount({ fixed_price, floor_price, currency }) {
  if (fixed_price !== undefined) return money(fixed_price, currency);
  return floor_price === undefined ? text(currency) : `from ${money(floor_price, currency)}`;
}

/** @type {(product: Product) => string[]} */
function formats(product) {
  const declared = list(product.format_options).map(({ format_kind, params }) => {
    const size = params?.width && params.height && `${text(params.width)}×${text(params.height)}`;
    const length = typeof params?.duration_ms_exact === 'number' && `${params.duration_ms_exact / 1000} s`;
    return [words(format_kind), size, length].filter(Boolean).join(' ');
  });
  return declared.length ? declared : list(product.format_ids).map((format) => text(format.id));
}

/**
 * @param {Product[]} products
 * @param {?(product: Product, price: Price) => void} buy none if the agent has no skill that buys
 * @returns {HTMLElement}
 */
export function productCards(products, buy) {
  const card = (/** @type {Product} */ product) => {
    const name = text(product.name ?? product.product_id);
    const row = (/** @type {Price} */ price) => {
      const model = words(price.pricing_model).replace(/^v?cp\w+$/, (short) => short.toUpperCase());
      const least = price.min_spend_per_package && ` · min.\u00a0${money(price.min_spend_per_package, price.currency)}`;
      const label = `Buy ${name}, ${amount(price)}`;
      return make('li', {},
        make('span', {}, make('strong', {}, amount(price)), ' ', make('span.quiet', {}, model, least)),
        buy && make('button', { type: 'button', 'aria-label': label, click: () => buy(product, price) }, 'Buy'));
    };
    return make('article.product', {},
      make('h3', {}, name),
      make('p.quiet', {}, text(product.description)),
      make('p.chips', {},
        product.delivery_type && chip(words(product.delivery_type), product.delivery_type === 'guaranteed' ? '.accent' : ''),
        formats(product).map((format) => chip(format))),
      make('ul.prices', {}, list(product.pricing_options).map(row)));
  };
  return make('div.products', {}, products.map(card));
}

/**
 * @param {string} example of `create_media_buy` or `buy_products`
 * @param {Record<string, any>} search the request that found the product, whose buyer is kept
 * @param {Product} product
 * @param {Price} price
 * @returns {string}
 */
export function purchase(example, search, product, price) {
  const request = JSON.parse(example);
  const brand = search.brand ?? search.account?.brand ?? request.account.brand;
  request.account = search.account ?? { ...request.account, brand };
  // `buy_products` takes the brand only once.
  if (request.packages || !request.account.brand) request.brand = brand;
  const line = {
    product_id: product.product_id,
    pricing_option_id: price.pricing_option_id,
    budget: Math.max(Number(price.min_spend_per_package) || 0, USUAL_BUDGET),
  };
  const bid = price.fixed_price === undefined ? (price.price_guidance?.p50 ?? price.floor_price) : undefined;
  if (request.purchases) request.purchases = [line];
  else request.packages = [{ ...line, bid_price: bid }];
  return JSON.stringify(request);
}
