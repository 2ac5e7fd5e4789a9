import { spawnSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { storableText } from '../../platform/database/columns.ts';

const MESSAGE = 'Cannot call https://ann:hunter2@example.org/a@b or redis://:p@ss-hunter2@host';
const MASKED = 'Cannot call https://***@example.org/a@b or redis://***@host';

test('an error that is stored, as in a dead letter, loses the passwords in its URLs', () => {
  expect(storableText(MESSAGE)).toBe(MASKED);
});

test('so does a line of the log', () => {
  const script = `const { createLogger } = await import('./dist/platform/telemetry/logger.js');
    createLogger('info').error({ err: new Error(process.argv[1]) }, process.argv[1]);`;
  const { stderr } = spawnSync(process.execPath, ['--input-type=module', '-e', script, MESSAGE], { encoding: 'utf8' });
  expect(JSON.parse(stderr)).toMatchObject({ msg: MASKED, err: { message: MASKED } });
  expect(stderr).not.toContain('hunter2');
});
