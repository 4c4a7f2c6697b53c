import type { Command } from 'commander';
import type { Fingerprint } from '../../model/fingerprint.js';
import { addCommand, type OptionsOf } from '../command.js';
import type { Start } from '../execute.js';
import type { Invocation } from '../invocation.js';

export function addDiff(program: Command): void {
  addCommand(program, {
    name: 'diff',
    description: 'Show what deploy would do with the same flags; writes nothing',
    examples: [
      'davit diff shop production -f manifests/',
      'davit diff shop production -f manifests/ --exit-code --output json',
      'davit diff --all-targets --save-plan plan.json',
    ],
    before: clearEarlierPlan,
    action: async (options) => showPlan(options, (await import('../../commands/diff.js')).diff),
  });
}

export function addGlobalDiff(program: Command): void {
  addCommand(program, {
    name: 'global-diff',
    description: 'Show what global-deploy would do with the same flags; writes nothing',
    examples: ['davit global-diff production -f cluster/ --selector app=shop'],
    before: clearEarlierPlan,
    action: async (options) => showPlan(options, (await import('../../commands/diff.js')).globalDiff),
  });
}

const planFile = () => import('../../commands/review/plan-file.js');

async function clearEarlierPlan(command: Command): Promise<void> {
  const { savePlan } = command.opts<{ savePlan?: string }>();
  if (savePlan !== undefined) await (await planFile()).clearPlanFile(savePlan);
}

async function showPlan<Options extends OptionsOf<'global-diff'>>(options: Invocation<Options>, start: Start<Options>) {
  const [{ execute }, { diffReporter, wouldChange }] = await Promise.all([
    import('../execute.js'),
    import('../../report/diff.js'),
  ]);
  const printer = () => diffReporter(process.stdout, process.env);
  const { savePlan } = options;
  const plans: Fingerprint[] = [];
  const saving: Start<Options> = (given, host, target) =>
    start({ ...given, onFingerprint: (fingerprint: Fingerprint) => plans.push({ target, ...fingerprint }) }, host);
  const result = await execute(options, savePlan === undefined ? start : saving, { printer, readOnly: true });
  if (result.status !== 'success') return;
  if (savePlan !== undefined) await (await planFile()).writePlanFile(savePlan, plans);
  if (options.exitCode && result.resources.some(wouldChange)) process.exitCode = 2;
}
