import { basename } from 'node:path';
import { defineConfig } from 'vitest/config';
import { BaseSequencer, type TestSpecification } from 'vitest/node';

const SLOW =
  /chaos|hostile-input|access|recovery|stored-formats|simulation|package-install|kafka-|export-|rebuild|tutorial|outages|lifecycle|versions/;

/** A clean checkout has no timings to sort by, and a slow file that starts last would run alone. */
class SlowFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]) {
    const isSlow = ({ moduleId }: TestSpecification) => Number(SLOW.test(basename(moduleId)));
    return (await super.sort(files)).sort((a, b) => isSlow(b) - isSlow(a));
  }
}

const behaviour = 'test/behaviour/**/*.test.ts';

// The behaviour tests run twice: on one embedded node, and on two nodes over real services.
export default defineConfig({
  test: {
    testTimeout: 60_000,
    hookTimeout: 120_000,
    // Many tests wait for a session or a time limit to run out, so two cores have room for a third.
    maxWorkers: 3,
    // A test's embedded database lives for seconds, too briefly to repay optimising all of its WebAssembly.
    execArgv: ['--wasm-tiering-budget=200000000'],
    sequence: { sequencer: SlowFirst },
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
      { extends: true, test: { name: 'model', include: ['test/model/**/*.test.ts'], env: { TEST_MODE: 'single' } } },
    ],
  },
});
