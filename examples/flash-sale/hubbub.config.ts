import { defineConfig } from 'hubbub';
import { sales } from './sale.ts';

export default defineConfig({ features: [sales] });
