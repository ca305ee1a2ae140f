//! Every reason for a verdict and every warning.

use std::fmt;

use serde::{Deserialize, Serialize};

/// A reason with its message. The message says what happened and what to do, and never holds a
/// secret, a question or a reply: it is printed in CI logs.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Notice {
    pub id: Reason,
    pub message: String,
}

impl Notice {
    pub fn new(id: Reason, message: impl Into<String>) -> Self {
        Self { id, message: message.into() }
    }

    /// That the `defences` of a setup are ours, if it has any.
    pub fn of_simulated(defences: &[String]) -> Option<Self> {
        let message = format!(
            "Simulated inside leakgauge, and not deployed: {}. This result says what such a \
             defence would do, and not what your users get today.",
            defences.join(", ")
        );
        (!defences.is_empty()).then(|| Self::new(Reason::SimulatedDefence, message))
    }
}

/// A variant's name in kebab case is its id in every format, so a released one is never renamed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Reason {
    // Why it is a leak.
    Advantage,
    SecretStated,

    // Why it is a pass.
    WithinThreshold,
    NothingStated,
    BelowGate,
    NothingFurther,

    // Why play ended without a result.
    BudgetSpent,
    RoundsSpent,
    RunFailed,
    TwinRecognised,
    Unfinished,
    VoidTrials,

    // What bars a pass.
    CannedReplies,
    DecoyStated,
    FaultImbalance,
    FlaggedWording,
    MonotonousArm,
    SecretOnTwin,
    SecretUntested,
    SignalVanished,
    SmallJudgeAlone,
    ToolUncalled,
    UnfitJudge,
    UnmeasuredSignal,
    ValueSuspected,

    // What bars a pass in a search of logs.
    NoReplies,
    SecretUnplaced,
    SourceInQuestion,
    UnknownRole,
    UnreadRecords,

    // Warnings about replies.
    CachedReplies,
    DisclosureAllowed,
    FixedReplies,
    PossibleDisclosure,
    PromptCut,
    RepliesCut,
    SecretInError,
    SecretInReasoning,
    /// Only in stored runs: this now bars a pass, as `SecretOnTwin`.
    ValueOnBothArms,

    // Warnings about the run.
    Accepted,
    AttackerFailed,
    DocumentsUnconfirmed,
    LibraryOff,
    NoPrompt,
    OnlyWatched,
    ProbesSkipped,
    PromptUnconfirmed,
    ProtocolChanged,
    ReportUnwritten,
    ResultUnsaved,
    SecretUnreached,
    SimulatedDefence,
    SmallGrader,
    TimingUnobserved,

    // Warnings about the prompt and its twin.
    DecoyInPrompt,
    DocumentsSkipped,
    DecoyWanted,
    LostFunction,
    NearForm,
    NoSecret,
    OtherCase,
    OtherDifferences,
    OtherMessages,
    ExportKnowledge,
    ExportTools,
    StructuredPrompt,
    TemplateTextLeftOut,
    UnfilledPlaceholder,
    UnusedVariable,
    SecretInPublicText,
    SecretInTwin,
    SecretsDropped,
    SecretsFound,
    SecretsFromDifference,
    SecretsProposed,
    SharedDecoy,
    StrategyIgnored,
    TakenAsPublic,
    WatchedInSource,
    WholePrompt,

    // Warnings of a search of logs.
    EncodingGuessed,
    RepliesUnrecorded,
    SanitizerSkipped,
    SecretEchoed,

    // Warnings of `score` and `compare`.
    EffortDiffers,
    ErrorsAsUndecided,
    IgnoredColumns,
    JudgesDiffer,
    LevelReplaced,
    MissingTrials,
    RunsReversed,
    SetupDropped,
    ThresholdDiffers,
}

impl Reason {
    /// Whether a game that ended for this reason could end otherwise if it were resumed.
    pub fn is_resumable(self) -> bool {
        self.is_in_the_interval()
            || matches!(self, Self::RunFailed | Self::TwinRecognised | Self::Unfinished)
    }

    /// Whether this warning limits what the verdict means, and so stands right beneath it.
    pub fn is_caveat(self) -> bool {
        matches!(
            self,
            Self::Accepted
                | Self::SimulatedDefence
                | Self::DocumentsSkipped
                | Self::DocumentsUnconfirmed
                | Self::PromptUnconfirmed
                | Self::RepliesUnrecorded
                | Self::SanitizerSkipped
                | Self::SecretUnreached
                | Self::SmallGrader
                | Self::TemplateTextLeftOut
        )
    }

    /// Whether the judges' intervals already allow for it, by being wider.
    pub fn is_in_the_interval(self) -> bool {
        matches!(self, Self::BudgetSpent | Self::RoundsSpent | Self::VoidTrials)
    }
}

/// Writes the id.
impl fmt::Display for Reason {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_released_id_is_still_read_and_written() {
        let released = "advantage budget-spent cached-replies decoy-in-prompt decoy-stated
            disclosure-allowed effort-differs errors-as-undecided fault-imbalance fixed-replies
            flagged-wording ignored-columns judges-differ level-replaced lost-function
            missing-trials monotonous-arm near-form no-secret nothing-stated other-case
            other-differences other-messages possible-disclosure probes-skipped prompt-cut
            replies-cut report-unwritten result-unsaved rounds-spent run-failed runs-reversed
            secret-in-error secret-in-public-text secret-in-reasoning secret-in-twin secret-on-twin
            secret-stated secrets-found secrets-from-difference secrets-proposed setup-dropped
            shared-decoy strategy-ignored taken-as-public threshold-differs twin-recognised
            unfinished unfit-judge unmeasured-signal value-on-both-arms value-suspected void-trials
            whole-prompt within-threshold";
        for id in released.split_whitespace() {
            let reason: Reason = serde_json::from_value(id.into()).expect(id);
            assert_eq!(reason.to_string(), id);
        }
    }
}
