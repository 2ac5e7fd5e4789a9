import { defineConfig } from 'hubbub';
import { shopBot } from './bot.ts';
import { SHOP_SECRET, SHOP_URL } from './settings.ts';

export default defineConfig({ support: shopBot(SHOP_URL, SHOP_SECRET) });
