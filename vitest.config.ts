import { defineConfig } from 'vitest/config';

const behaviour = 'test/behaviour/**/*.test.ts';

// The behaviour tests run twice: on one embedded node, and on two nodes over real services.
export default defineConfig({
  test: {
    testTimeout: 60_000,
    hookTimeout: 120_000,
    maxWorkers: 2,
    server: { deps: { external: [/\/dist\//] } },
    projects: [
      { extends: true, test: { name: 'unit', include: ['test/unit/**/*.test.ts'] } },
      {
        extends: true,
        test: {
          name: 'single',
          include: [behaviour, 'test/single/**/*.test.ts', 'examples/**/*.test.ts'],
          env: { TEST_MODE: 'single' },
        },
      },
      {
        extends: true,
        test: { name: 'cluster', include: [behaviour, 'test/cluster/**/*.test.ts'], env: { TEST_MODE: 'cluster' } },
      },
      {
        extends: true,
        test: { name: 'browser', include: ['test/browser/**/*.test.ts'], env: { TEST_MODE: 'single' } },
      },
    ],
  },
});
