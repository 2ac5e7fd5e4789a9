import { type EvaluationOptions, evaluate } from '../../features/support/intents/evaluate.ts';
import { readLabelled } from '../../features/support/intents/labelled.ts';

const percent = (share: number | null) => (share === null ? 'none to score' : `${(100 * share).toFixed(1)}%`);
/** A file's text must not steer the terminal. */
const printable = (line: string) => line.replaceAll(/\p{Cc}/gu, ' ');

export async function evaluateIntents(
  train: string,
  test: string,
  options: EvaluationOptions & { json?: boolean } = {},
) {
  const report = await evaluate(readLabelled(train, 'train'), readLabelled(test, 'test'), {
    ...options,
    onProgress: console.error,
  });
  if (options.json) return console.log(JSON.stringify(report, null, 2));

  const { confused, untrained } = report;
  const lines = [
    `Trained on ${report.trainingCount} phrases of ${report.intentCount} intents`,
    `Accuracy             ${percent(report.accuracy)} (${report.inScopeCount} phrases in scope)`,
    `Unsure in scope      ${percent(report.unsure)}`,
    `Out-of-scope recall  ${percent(report.outOfScopeRecall)} (${report.outOfScopeCount} phrases out of scope)`,
    `CPU time             ${report.trainingCpuSeconds.toFixed(1)} s to train, ${report.classifyingCpuMs.toFixed(2)} ms a phrase`,
    ...(untrained.length > 0 ? [`Not in the training file, so always wrong: ${untrained.join(', ')}`] : []),
    ...(confused.length > 0 ? ['', 'Most confused:'] : []),
    ...confused.map(
      ({ count, expected, got, example }) =>
        `${String(count).padStart(5)}  ${expected ?? '(out of scope)'} -> ${got}  ${JSON.stringify(example)}`,
    ),
  ];
  console.log(lines.map(printable).join('\n'));
}
