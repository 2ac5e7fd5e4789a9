// Every test here starts its own servers on loopback, runs for a bounded time and checks its counts.
import { Command, InvalidArgumentError, Option } from 'commander';
import { hotPage } from './bench/hot-page.ts';
import { printMeasurements } from './bench/measurement.ts';
import { bigTarget } from './big-target.ts';
import { chat } from './chat.ts';
import { importComments } from './import.ts';
import { MODES, type Mode } from './lab/installation.ts';
import { likes } from './likes.ts';
import { replay } from './replay.ts';

function count(text: string): number {
  if (!/^\d{1,8}$/.test(text)) throw new InvalidArgumentError('Use a whole number.');
  return Number(text);
}

const mode = (preset: Mode) =>
  new Option('--mode <mode>', 'postgres and cluster need `npm run services:start`').choices(MODES).default(preset);

const program = new Command('npm run loadtest --');
program
  .command('likes', { isDefault: true })
  .description('likes a second, on 10,000 keys and on one, beside one Postgres statement a like')
  .addOption(mode('postgres'))
  .option('--rounds <count>', 'for each server', count, 3)
  .option('--seconds <count>', 'of each round', count, 10)
  .option('--connections <count>', 'that send at once', count, 256)
  .action(likes);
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
  .command('hot-page')
  .description('the cached hot page, quiet and under 1,000 writes a second, beside bare Fastify')
  .addOption(mode('postgres'))
  .option('--comments <count>', 'under the target', count, 10_000)
  .option('--rounds <count>', 'of each measurement', count, 3)
  .option('--seconds <count>', 'of each round', count, 5)
  .action(async (options) => printMeasurements(await hotPage(options)));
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

// Exiting is what ends the servers.
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(1));
await program.parseAsync().catch((error: Error) => {
  console.error(error.message);
  process.exit(1);
});
