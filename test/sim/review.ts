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
    deploying() {
      const [fingerprint] = parsePlanFile(file.text).plans;
      return { reviewedPlan: { file: 'plan.json', fingerprint }, idSeed: fingerprint.idSeed };
    },
  };
  return file;
}
