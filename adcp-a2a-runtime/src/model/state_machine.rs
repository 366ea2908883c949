//! The steps that AdCP allows between the statuses of an account, a creative and a media buy.

use adcp_types::{AccountStatus, CreativeStatus, MediaBuyStatus};

/// A status for which AdCP has a state machine.
#[doc(hidden)]
pub trait StateMachine: Copy {
    /// Whether AdCP allows the step from this status to `next`.
    fn can_become(self, next: Self) -> bool;
}

impl StateMachine for AccountStatus {
    fn can_become(self, next: Self) -> bool {
        use AccountStatus::*;
        match self {
            PendingApproval => matches!(next, Active | Rejected),
            Active | Suspended | PaymentRequired => {
                matches!(next, Active | Suspended | PaymentRequired | Closed)
            }
            _ => false,
        }
    }
}

impl StateMachine for CreativeStatus {
    fn can_become(self, next: Self) -> bool {
        use CreativeStatus::*;
        match self {
            Processing => matches!(next, PendingReview | Rejected),
            PendingReview => matches!(next, Approved | Rejected),
            Approved => matches!(next, PendingReview | Suspended | Rejected | Archived),
            Suspended => matches!(next, Approved | Rejected | Archived),
            Rejected => matches!(next, Processing | PendingReview),
            Archived => matches!(next, Approved | PendingReview),
            _ => false,
        }
    }
}

impl StateMachine for MediaBuyStatus {
    fn can_become(self, next: Self) -> bool {
        use MediaBuyStatus::*;
        match self {
            PendingCreatives => {
                matches!(next, PendingStart | Active | Paused | Canceled | Rejected)
            }
            PendingStart => matches!(next, Active | Paused | Canceled | Rejected),
            Active | Paused => matches!(next, Active | Paused | Completed | Canceled),
            _ => false,
        }
    }
}
