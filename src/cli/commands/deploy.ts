import type { Command } from 'commander';
import { addCommand, type OptionsOf } from '../command.js';
import type { Start } from '../execute.js';
import type { Invocation } from '../invocation.js';

export function addDeploy(program: Command): void {
  addCommand(program, {
    name: 'deploy',
    description: 'Deploy manifests to a namespace, and say whether it worked',
    examples: [
      'davit deploy shop production -f manifests/',
      'davit deploy --target staging',
      'davit deploy shop production -f templates/ --current-sha "$GIT_SHA" --bindings replicas=3',
      'davit deploy shop production --chart ./chart --release shop --values production.yaml',
    ],
    action: async (options) => runPlan(options, (await import('../../commands/deploy.js')).deploy),
  });
}

export function addGlobalDeploy(program: Command): void {
  addCommand(program, {
    name: 'global-deploy',
    description: 'Deploy cluster-scoped objects; needs --selector',
    examples: ['davit global-deploy production -f cluster/ --selector app=shop'],
    action: async (options) => runPlan(options, (await import('../../commands/deploy.js')).globalDeploy),
  });
}

async function runPlan<Options extends OptionsOf<'global-deploy'>>(
  options: Invocation<Options>,
  start: Start<Options>,
) {
  const { execute } = await import('../execute.js');
  if (options.plan === undefined) return void (await execute(options, start));

  const { readPlanFile } = await import('../../commands/review/plan-file.js');
  const plans = await readPlanFile(options.plan, options.chosen?.waves.flat().map(({ name }) => name) ?? [undefined]);
  await execute(options, (given, host, target) => {
    const reviewedPlan = plans.get(target);
    return start({ ...given, reviewedPlan, idSeed: reviewedPlan?.fingerprint.idSeed }, host);
  });
}
