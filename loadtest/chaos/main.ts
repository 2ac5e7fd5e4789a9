// Everything here runs on loopback, against services and nodes that it starts itself and removes afterwards.
import { Command } from 'commander';
import { count, positive } from '../lab/options.ts';
import { machine, printTable, whole, withSpread } from '../lab/report.ts';
import { SAFEGUARDS } from './build.ts';
import type { Findings } from './conduct.ts';
import { measureHandovers } from './handover.ts';
import { faultCountOf, type Goal, shakeCluster, shakeSingleNode, shakeWithout } from './scenarios.ts';
import { withServices } from './services.ts';

const report = (line: string) => console.log(`${process.uptime().toFixed(0).padStart(5)} s  ${line}`);

function print(findings: Findings): void {
  const { violations, acceptedCount, faultCounts, counts } = findings;
  const rows = Object.entries({ ...faultCounts, ...counts }).map(([name, times]) => [name, whole(times)]);
  printTable(['What', 'Count'], rows);
  const kinds = [...new Set(violations.map(({ kind }) => kind))];
  const verdict = kinds.length > 0 ? `${violations.length} violations (${kinds.join(', ')})` : 'no violation';
  report(`${faultCountOf(findings)} faults, ${whole(acceptedCount)} accepted events, ${verdict}.`);
}

function judge(findings: Findings): void {
  print(findings);
  if (findings.violations.length > 0) process.exitCode = 1;
}

const program = new Command('npm run chaos --');
program
  .command('cluster', { isDefault: true })
  .description('every fault of a cluster, overlapping, under mixed load')
  .option('--faults <count>', 'at least this many; each kind strikes once even with 0', count, 200)
  .option('--events <count>', 'at least this many accepted', count, 2_000_000)
  .option('--rate <count>', 'events offered a second', positive, 2200)
  .action(async (goal: Goal) => judge(await withServices((services) => shakeCluster(services, goal, report))));
program
  .command('single')
  .description('kills and a full disk on a node with the embedded database')
  .option('--rounds <count>', 'of each fault', positive, 3)
  .action(async ({ rounds }) => judge(await shakeSingleNode(rounds, report)));
program
  .command('broken')
  .description('builds without fencing and without de-duplication, which the checker must catch')
  .action(() =>
    withServices(async (services) => {
      for (const safeguard of SAFEGUARDS) {
        const findings = await shakeWithout(safeguard, services, report);
        print(findings);
        report(`The build without ${safeguard} was ${findings.violations.length > 0 ? 'caught' : 'NOT caught'}.`);
        if (findings.violations.length === 0) process.exitCode = 1;
      }
    }),
  );
program
  .command('handover')
  .description('how long partitions pause when a node is killed, stops or joins')
  .option('--rounds <count>', 'of a kill and a planned stop', positive, 5)
  .action(async ({ rounds }) => {
    const findings = await withServices((services) => measureHandovers(services, rounds, report));
    judge(findings);
    const rows = Object.entries(findings.pauses).map(([name, pausesMs]) => [name, withSpread(pausesMs)]);
    printTable(['Change', 'Longest pause of any partition, ms'], rows);
  });

// Exiting is what ends the nodes and the services.
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => process.exit(1));
console.log(`On ${machine()}`);
await program.parseAsync().catch((error: Error) => {
  console.error(error);
  process.exit(1);
});
