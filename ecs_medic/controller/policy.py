"""What must hold for any new repair. `reconcile` asks first, and the executor again. Repayment is exempt."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from ecs_medic.model.answers import APPROVE, REJECT, Answer
from ecs_medic.model.vocabulary import Mode
from ecs_medic.model.wording import counted
from ecs_medic.remedies.case import ServiceScope
from ecs_medic.remedies.plan import C
from ecs_medic.remedies.protocol import Remedy
from ecs_medic.settings.documents import Effective
from ecs_medic.settings.schema import Settings
from ecs_medic.status.account import AccountStatus
from ecs_medic.status.incident import Incident
from ecs_medic.status.repair import Repair
from ecs_medic.status.service import DAY

_HOUR = timedelta(hours=1)


def needs_approval(remedy: Remedy[C], command: C, ours: Effective, scope: ServiceScope) -> bool:
    """If any service that it deploys is in approve mode."""
    theirs = map(scope.settings_of_other, remedy.also_deploys(command))
    return any(each.settings.mode is Mode.APPROVE for each in (ours, *theirs))


def why_unapproved(incident: Incident, repair: Repair, answers: Sequence[Answer]) -> str:
    """The record only says what was asked. The answer is taken from SSM, which no function can write."""
    request = incident.live_request
    if not request or request.id != repair.request or not request.covers(repair):
        return "it has not been approved"
    asked = {each.id for each in incident.requests if each.rollout == repair.rollout}
    if rejection := next((e for e in answers if e.verb == REJECT and e.request in asked), None):
        return f"{rejection.by} rejected it"
    approved = any((each.verb, each.request) == (APPROVE, request.id) for each in answers)
    return "" if approved else "SSM holds no approval of it"


def why_outage_holds(account: AccountStatus, own_fault: bool, now: datetime) -> str:
    return "many services are failing at once" if account.in_outage(now) and not own_fault else ""


def service_budget_is_spent(settings: Settings, repaired_at: Sequence[datetime], now: datetime) -> bool:
    return sum(now - at < DAY for at in repaired_at) >= settings.max_repairs_per_day


def account_budget_is_spent(settings: Settings, repaired_at: Sequence[datetime], now: datetime) -> bool:
    return sum(now - at < _HOUR for at in repaired_at) >= settings.max_account_repairs_per_hour


def why_over_budget(
    settings: Settings, service: Sequence[datetime], account: Sequence[datetime], now: datetime
) -> str:
    """Takes the times of earlier repairs."""
    if service_budget_is_spent(settings, service, now):
        limit = counted(settings.max_repairs_per_day, "repair")
        return f"the service's budget of {limit} a day is spent (max_repairs_per_day)"
    if account_budget_is_spent(settings, account, now):
        limit = counted(settings.max_account_repairs_per_hour, "repair")
        return f"the account's budget of {limit} an hour is spent (max_account_repairs_per_hour)"
    return ""
