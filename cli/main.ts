#!/usr/bin/env node
import { Command, InvalidArgumentError } from 'commander';
import { toError } from '../platform/errors.ts';
import { VERSION } from '../platform/version.ts';
import { ROLES, type Role } from '../protocol/envelope.ts';

/** These already say what to do, so a stack would only hide it. */
const EXPLAINED = ['StartupError', 'DefinitionError', 'Problem'];

function addRole(role: string, earlier: Role[] = []): Role[] {
  if (!ROLES.includes(role as Role)) throw new InvalidArgumentError(`Choose from ${ROLES.join(', ')}.`);
  return [...earlier, role as Role];
}

function wholeNumber(text: string): number {
  if (!/^[1-9]\d{0,9}$/.test(text)) throw new InvalidArgumentError('Use a whole number from 1 up.');
  return Number(text);
}

function fraction(text: string): number {
  if (!/^(0?\.\d+|0|1(\.0+)?)$/.test(text)) throw new InvalidArgumentError('Use a number from 0 to 1.');
  return Number(text);
}

// Commands load their own code, so that a small one does not wait for the whole engine.
const program = new Command('hubbub').version(VERSION);
program
  .command('start')
  .description('serve until SIGTERM or SIGINT')
  .action(async () => (await import('./commands/start.ts')).start());
program
  .command('dev')
  .description('serve, and start again whenever a file is saved')
  .argument('[folders...]', "what to watch besides the config's folder")
  .action(async (folders) => (await import('./commands/dev.ts')).dev(folders));
program
  .command('init')
  .description('write a small working project')
  .argument('[folder]', 'where to write it', '.')
  .action(async (folder) => (await import('./commands/init.ts')).init(folder));
program
  .command('token')
  .description("print a token signed with this installation's secret")
  .argument('<user>', "the user's id")
  .option('--role <role>', `one of ${ROLES.join(', ')}; may be repeated`, addRole)
  .option('--name <name>', "the user's display name")
  .option('--expires-in <seconds>', 'how long it is valid', wholeNumber, 86_400)
  .action(async (user, options) => (await import('./commands/token.ts')).token(user, options));
program
  .command('metrics-token')
  .description('print a token for Prometheus, which opens only /metrics')
  .action(async () => (await import('./commands/metrics-token.ts')).printMetricsToken());
program
  .command('intents')
  .description("work with the support bot's intents")
  .command('eval <train> <test>')
  .description('train on one file of labelled phrases, and score on another')
  .option('--phrases <count>', 'train on this many phrases of each intent', wholeNumber)
  .option('--model <name>', 'also use a sentence-embedding model, by its name on the Hugging Face hub or its folder')
  .option('--threshold <confidence>', 'the least confidence at which the bot answers, from 0 to 1', fraction)
  .option('--json', 'print JSON')
  .action(async (train, test, options) =>
    (await import('./commands/intents.ts')).evaluateIntents(train, test, options),
  );

const adminCommand = (usage: string, description: string, parent = program) =>
  parent.command(usage).description(description).option('--json', 'print JSON');
const paged = (command: Command) =>
  command
    .option('--limit <count>', 'how many to list, up to 100', wholeNumber)
    .option('--cursor <cursor>', 'where the last page ended');
const filtered = (command: Command) =>
  command
    .option('--code <code>', 'only those that failed in this way')
    .option('--actor <type>', 'only those for this type of actor')
    .option('--key <key>', 'only those for this key')
    .option('--message <name>', 'only this message, effect or webhook')
    .option('--up-to <id>', 'only those up to this id');

adminCommand('status', 'show nodes, lag and what waits').action(async (options) =>
  (await import('./commands/status.ts')).status(options),
);
paged(adminCommand('actors <type>', 'list the actors of a type')).action(async (type, options) =>
  (await import('./commands/actors.ts')).actors(type, options),
);
paged(adminCommand('actor <type> <key>', "show an actor's state, timers, effects and parked messages"))
  .option('--entries', 'list its entries instead')
  .option('--collection <name>', 'list the entries of one collection')
  .action(async (type, key, options) => (await import('./commands/actors.ts')).actor(type, key, options));
adminCommand('event <id>', 'follow an event to its outcome, dead letter and trace').action(async (id, options) =>
  (await import('./commands/event.ts')).event(id, options),
);

adminCommand('import <file>', 'import Disqus XML, a WordPress export or JSON Lines, plain or gzipped')
  .option('--dry-run', 'read the file and report, but send nothing')
  .option('--target <link|id|url>', "what names a page's target (default: link)")
  .option('--origin <origin>', "replace each link's scheme and host, such as https://example.org")
  .option('--source <name>', 'keep these ids apart from the same ids in other files')
  .option('--details <file>', 'write every warning and every record left out to this new file')
  .action(async (file, options) => (await import('./commands/import.ts')).importFile(file, options));

const deadLetters = program.command('dead-letters').description('list, show, redrive or discard dead letters');
paged(filtered(adminCommand('list', 'list them, oldest first', deadLetters))).action(async (options) =>
  (await import('./commands/dead-letters.ts')).list(options),
);
adminCommand('show <id>', 'show one with its stack and payload', deadLetters).action(async (id, options) =>
  (await import('./commands/dead-letters.ts')).show(id, options),
);
for (const [verb, description] of [
  ['redrive', 'deliver them again'],
  ['discard', 'delete them for good'],
] as const) {
  filtered(adminCommand(`${verb} [ids...]`, description, deadLetters))
    .option('--all', 'every dead letter')
    .option('--yes', 'do not ask at a terminal')
    .action(async (ids, options) => (await import('./commands/dead-letters.ts')).settle(verb, ids, options));
}

adminCommand('rebuild <projection>', 'rebuild a projection while serving, and switch over').action(
  async (name, options) => (await import('./commands/rebuild.ts')).rebuild(name, options),
);
adminCommand('verify [projection]', 'compare projections with their rebuilds; exits with 2 on drift').action(
  async (name, options) => (await import('./commands/rebuild.ts')).verify(name, options),
);

program
  .command('export')
  .description('write a consistent copy of everything, whether or not Hubbub is running')
  .argument('<file>', 'such as backup.jsonl.gz')
  .action(async (file) => (await import('./commands/export.ts')).exportAll(file));
program
  .command('restore')
  .description('load an export into a new installation, before it starts')
  .argument('<file>', 'what `hubbub export` wrote')
  .option('--repartition', "take the config's number of partitions, if the export has another")
  .action(async (file, options) => (await import('./commands/restore.ts')).restore(file, options));
program
  .command('adopt-log')
  .description('go on with a log that was made anew or lost records, while every node is stopped')
  .option('--yes', 'go ahead')
  .action(async (options) => (await import('./commands/adopt-log.ts')).adoptLog(options));

const user = program.command('user').description('export or erase one user');
user
  .command('export <user> <file>')
  .description('write what is kept about a user, as JSON Lines')
  .action(async (id, file) => (await import('./commands/user.ts')).exportUser(id, file));
adminCommand('erase <user>', 'erase a user for good, and wait until that has finished', user)
  .option('--yes', 'go ahead')
  .action(async (id, options) => (await import('./commands/user.ts')).eraseUser(id, options));
adminCommand('erasure <id>', 'show how far an erasure has come', user).action(async (id, options) =>
  (await import('./commands/user.ts')).showErasure(id, options),
);

try {
  await program.parseAsync();
} catch (thrown) {
  const error = toError(thrown);
  console.error(EXPLAINED.includes(error.name) ? `hubbub: ${error.message}` : error);
  process.exitCode = 1;
}
// The adopter's config may have left handles open. Writes to a pipe finish first.
process.stdout.write('', () => process.exit());
