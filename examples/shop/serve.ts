import { createShopService } from './service.ts';
import { SHOP_SECRET, SHOP_URL } from './settings.ts';

createShopService(SHOP_SECRET).listen(Number(new URL(SHOP_URL).port), '127.0.0.1', () =>
  console.log(`The shop's service is listening on ${SHOP_URL}`),
);
