// hubbub/testing: the real engine with no server, port or worker, under any test runner.
import type { Config } from '../api/define-feature.ts';
import { borrowDatabase } from './database.ts';
import { TestHubbub } from './test-hubbub.ts';
import type { TestOptions } from './types.ts';

export type { Answer, Stub, StubCall } from './stubs.ts';
export type * from './types.ts';
export type { TestHubbub };

/** Starts an empty installation. A config without `features` has the standard ones. Close it when the test ends. */
export async function startHubbub(config: Config = {}, options: TestOptions = {}): Promise<TestHubbub> {
  const hubbub = new TestHubbub(config, options, await borrowDatabase());
  await hubbub.restart().catch(async (error) => {
    await hubbub.close();
    throw error;
  });
  return hubbub;
}
