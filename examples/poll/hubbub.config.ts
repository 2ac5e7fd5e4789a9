import { defineConfig } from 'hubbub';
import { polls } from './poll.ts';

export default defineConfig({ features: [polls] });
