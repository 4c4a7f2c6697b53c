// What one object's Helm or Argo CD annotations ask for. schedule.ts decides what that means for a deploy.
import type { Directives } from '../../model/directives.js';
import type { KubeObject } from '../../model/object.js';
import { readLiveDirectives } from '../annotations.js';

/** Helm's words for a first deploy and for a later one. */
export type Occasion = 'install' | 'upgrade';

export type HookPhase = NonNullable<Directives['phase']>;

export interface Hook {
  annotation: string;
  names: string[];
  /** A name that its tool does not have. */
  unknown?: { name: string; choices: string[] };
  /** In the order of a deploy. */
  phases: Record<Occasion, HookPhase[]>;
  weight?: number;
  /** A weight annotation that is not a whole number, and so is ignored. */
  invalidWeight?: string;
}

export const HELM_HOOK = 'helm.sh/hook';
export const SYNC_WAVE = 'argocd.argoproj.io/sync-wave';
const ARGO_HOOK = 'argocd.argoproj.io/hook';
const HOOK_WEIGHT = 'helm.sh/hook-weight';

interface Dialect extends Record<Occasion, Record<string, HookPhase>> {
  annotation: string;
  /** Hooks for what is neither an install nor an upgrade. */
  other: string[];
}

const SYNC: Record<string, HookPhase> = { PreSync: 'predeploy', Sync: 'apply', PostSync: 'postdeploy' };
const ARGO: Dialect = {
  annotation: ARGO_HOOK,
  install: SYNC,
  upgrade: SYNC,
  other: ['Skip', 'SyncFail', 'PreDelete', 'PostDelete'],
};
const HELM: Dialect = {
  annotation: HELM_HOOK,
  install: { 'pre-install': 'predeploy', 'crd-install': 'predeploy', 'post-install': 'postdeploy' },
  upgrade: { 'pre-upgrade': 'predeploy', 'post-upgrade': 'postdeploy' },
  other: ['test', 'test-success', 'test-failure', 'pre-delete', 'post-delete', 'pre-rollback', 'post-rollback'],
};

/** Argo CD ignores Helm's annotations on an object that has its own. In a chart, Helm's come first. */
export function readHook(object: KubeObject, isInChart = false): Hook | undefined {
  const annotations = object.metadata.annotations ?? {};
  const dialect = (isInChart ? [HELM, ARGO] : [ARGO, HELM]).find(({ annotation }) => annotations[annotation]?.trim());
  if (!dialect) return undefined;
  const { annotation, install, upgrade, other } = dialect;
  const text = annotations[annotation] ?? '';
  const names = listIn(dialect === HELM ? text.toLowerCase() : text);
  const choices = [...new Set([...Object.keys({ ...install, ...upgrade }), ...other])];
  const unknown = names.find((name) => !choices.includes(name));
  const phasesOn = (occasion: Occasion) => [
    ...new Set(Object.entries(dialect[occasion]).flatMap(([name, phase]) => (names.includes(name) ? phase : []))),
  ];

  const keys = isInChart && dialect === HELM ? [HOOK_WEIGHT, SYNC_WAVE] : [SYNC_WAVE, HOOK_WEIGHT];
  const given = keys.filter((key) => annotations[key]?.trim());
  const valid = given.find((key) => /^[+-]?\d+$/.test(annotations[key]?.trim() ?? ''));
  return {
    annotation,
    names,
    unknown: unknown === undefined ? undefined : { name: unknown, choices },
    phases: { install: phasesOn('install'), upgrade: phasesOn('upgrade') },
    weight: valid === undefined ? undefined : Number(annotations[valid]),
    invalidWeight: given[0] === valid ? undefined : given[0],
  };
}

/** Helm's default applies only if the hook names no policy. */
export function deletePoliciesOf({ metadata }: KubeObject): string[] {
  const named = listIn(metadata.annotations?.['helm.sh/hook-delete-policy']?.toLowerCase() ?? '');
  return named.length > 0 ? named : ['before-hook-creation'];
}

/** Whether a first deploy and a later one treat it differently. */
export function dependsOnOccasion(object: KubeObject): boolean {
  const phases = readHook(object)?.phases;
  return phases !== undefined && phases.install.join() !== phases.upgrade.join() && !readLiveDirectives(object).phase;
}

export function isInstallOnly(object: KubeObject): boolean {
  const phases = readHook(object, true)?.phases;
  return phases?.upgrade.length === 0 && phases.install.length > 0 && !readLiveDirectives(object).phase;
}

/**
 * Whether a live hook stays although the input lacks it. A chart may render one only on an install, or only while it is
 * missing, and it may hold a generated password. Helm itself never prunes a hook.
 */
export function outlivesItsManifest(object: KubeObject, isInChart: boolean): boolean {
  if (readHook(object, true)?.annotation !== HELM_HOOK) return false;
  const isTask = ['Pod', 'Job', 'Workflow'].includes(object.kind);
  return isInstallOnly(object) || object.kind === 'Secret' || (isInChart && !isTask);
}

function listIn(text: string): string[] {
  return text.split(',').flatMap((name) => name.trim() || []);
}
