import type { Command } from 'commander';
import { mode, positive } from '../lab/options.ts';
import { batches } from './batches.ts';
import { windows } from './windows.ts';

export function addStreamCommands(program: Command): void {
  program
    .command('windows')
    .description('count JSON records in one-minute windows into Postgres rows, beside Kafka Streams')
    .option('--records <count>', 'in the topic', positive, 5_000_000)
    .option('--keys <count>', 'that they are spread over', positive, 10_000)
    .option('--minutes <count>', 'that their times span', positive, 10)
    .option('--rounds <count>', 'in which each reads the whole topic', positive, 3)
    .action(windows);
  program
    .command('batches')
    .description('likes in batches, beside the same likes one by one')
    .addOption(mode('postgres'))
    .option('--likes <count>', 'in each round', positive, 100_000)
    .option('--size <count>', 'of a batch', positive, 100)
    .option('--comments <count>', 'that exist beforehand', positive, 10_000)
    .option('--rounds <count>', 'after one that warms up', positive, 3)
    .action(batches);
}
