import type { Command } from 'commander';
import { mode, positive } from '../lab/options.ts';
import { drawChart } from './chart.ts';
import { buildKafkaStreams, installPeers } from './peers.ts';
import { loadMeasurements, printResults } from './results.ts';
import { COMMANDS } from './rows.ts';
import { runBenchmark } from './run.ts';

export function addBenchmarkCommands(program: Command): void {
  for (const [name, description] of Object.entries(COMMANDS)) {
    const command = program
      .command(name, { isDefault: name === 'likes' })
      .description(description)
      .option('--rounds <count>', 'of each measurement', positive, 3)
      .option('--seconds <count>', 'of each round', positive, 5)
      .option('--comments <count>', 'that exist beforehand', positive, 10_000)
      .option('--connections <count>', 'that write at once, where no rate is fixed', positive, 256)
      .option('--by <contenders...>', 'measure only these, such as hubbub or one-statement')
      .option('--out <file>', 'for the results', `loadtest/results/${name}.json`)
      .action((options) => runBenchmark(name, options));
    const has = (part: string) => name === part || name === 'all';
    if (has('hot-page')) command.addOption(mode('postgres').hideHelp(name === 'all'));
    if (has('zipf')) command.option('--cold-comments <count>', "under Zipf's law", positive, 1_000_000);
    if (has('drain')) command.option('--backlog <count>', 'of likes in Kafka', positive, 2_000_000);
    if (has('push')) command.option('--sockets <count>', 'on one channel', positive, 10_000);
    if (has('latency')) {
      command.option('--write-rate <count>', 'a second', positive, 5000);
      command.option('--read-rate <count>', 'a second', positive, 8000);
    }
  }
  program
    .command('prepare')
    .description("download and build the peers' own dependencies, which the first run would do otherwise")
    .action(() => {
      installPeers();
      buildKafkaStreams();
    });
  const files = ['[files...]', 'of results; a later one overrides an earlier', ['loadtest/results/all.json']] as const;
  program
    .command('report')
    .description('print the tables of saved results')
    .argument(...files)
    .action((names) => printResults(loadMeasurements(names)));
  program
    .command('chart')
    .description('draw the ratios of saved results')
    .argument(...files)
    .option('--out <file>', 'for the SVG', 'docs/images/benchmarks.svg')
    .action((names, { out }) => drawChart(loadMeasurements(names), out));
}
