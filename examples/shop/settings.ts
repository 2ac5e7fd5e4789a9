// What the bot and the service must agree on. The fallback secret is public, and fit only for this made-up shop.
export const SHOP_URL = process.env.SHOP_URL ?? 'http://127.0.0.1:8090';
export const SHOP_SECRET = process.env.SHOP_SECRET ?? `whsec_${btoa('the example shop keeps no secrets')}`;
