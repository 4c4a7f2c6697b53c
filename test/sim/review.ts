import { formatPlanFile, parsePlanFile } from '../../src/plan/review/format.js';

/** Takes the place of a plan file. `saving` are the options for the diff, and `deploying()` gives those for the deploy. */
export function planFile() {
  const file = {
    text: undefined,
    saving: {
      onFingerprint(fingerprint) {
        file.text = formatPlanFile([fingerprint]);
      },
    },
    deploying: () => ({ reviewedPlan: { file: 'plan.json', fingerprint: parsePlanFile(file.text).plans[0] } }),
  };
  return file;
}
