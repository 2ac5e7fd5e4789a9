// Every test here starts its own servers on loopback, runs for a bounded time and checks its counts.

import { Command } from 'commander';
import { addBenchmarkCommands } from './bench/commands.ts';
import { bigTarget } from './big-target.ts';
import { chat } from './chat.ts';
import { importComments } from './import.ts';
import { count, mode, positive } from './lab/options.ts';
import { overload } from './overload.ts';
import { replay } from './replay.ts';
import { soak } from './soak.ts';
import { addStreamCommands } from './streams/commands.ts';
import { wide } from './wide/wide.ts';

const program = new Command('npm run loadtest --');
addBenchmarkCommands(program);
addStreamCommands(program);
program
  .command('wide')
  .description('time every route, the socket, the client and each command, and print the worst gaps')
  .addOption(mode('postgres'))
  .option('--size <count>', 'comments in the small scene; the large one has ten times as many', positive, 2000)
  .option('--rounds <count>', 'of four calls, for each operation', positive, 3)
  .option('--out <file>', 'for every cost', 'loadtest/results/wide.json')
  .action(wide);
program
  .command('replay')
  .description("send a forum's reply trees, and check every thread and count")
  .argument('<file>', 'CSV with the columns id and parent_id')
  .addOption(mode('embedded'))
  .option('--kills <count>', 'times to kill -9 and restart every node on the way', count, 0)
  .action(replay);
program
  .command('big-target')
  .description('costs on a target with a million comments beside one with 10,000, and the cached hot page')
  .addOption(mode('postgres'))
  .option('--comments <count>', 'under the big target', count, 1_000_000)
  .option('--rounds <count>', 'of each measurement', count, 3)
  .option('--seconds <count>', 'of each round', count, 10)
  .action(bigTarget);
program
  .command('chat')
  .description('support sessions at once against a service that takes 200 ms, checking every reply')
  .addOption(mode('postgres'))
  .option('--sessions <count>', 'open at once, each with a socket', count, 5000)
  .option('--rounds <count>', 'paced questions from each session', count, 2)
  .option('--seconds <count>', 'in which each session asks one paced question', count, 20)
  .action(chat);
program
  .command('import')
  .description("import a made-up Disqus export twice, and measure time and the command's memory")
  .addOption(mode('postgres'))
  .option('--comments <count>', 'in the export', count, 1_000_000)
  .option('--dry-run', 'only read and sort it, with no server')
  .action(importComments);
program
  .command('overload')
  .description('comments at three times the sustainable rate, then one hot key')
  .addOption(mode('embedded'))
  .option('--seconds <count>', 'of the overload', positive, 120)
  .option('--burst <count>', 'of comments whose rate is then kept up, to find the peak', positive, 10_000)
  .option('--backlog-limit <count>', 'for each partition; low, so that it is reached early in the run', positive, 2000)
  .option('--share-cores', 'let the sender compete with Hubbub for every core, instead of giving it one')
  .action(overload);
program
  .command('soak')
  .description('a steady mixed load, under which heaps, handles and transient tables must not grow')
  .addOption(mode('embedded'))
  .option('--seconds <count>', 'of the load', positive, 1200)
  .option('--visits <count>', 'a second, each a socket and 8 to 10 requests', positive, 10)
  .action(soak);

// Exiting is what ends the servers.
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(1));
await program.parseAsync().catch((error: Error) => {
  console.error(error.message);
  process.exit(1);
});
