import { defineConfig } from 'hubbub';
import { counters } from './counter.ts';

// To run Hubbub's own features too, add ...standardFeatures from 'hubbub/features'.
export default defineConfig({ features: [counters] });
