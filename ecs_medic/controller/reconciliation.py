"""The outcome of one pass, as it is built up, and the rules on which of its alerts are sent."""

from dataclasses import dataclass, field
from datetime import timedelta
from typing import NamedTuple

from ecs_medic.controller.observation import Observation
from ecs_medic.model.notice import Kind, Notice, Severity
from ecs_medic.notifications import alerts
from ecs_medic.remedies.plan import Plan
from ecs_medic.status.account import INSTALL, AccountStatus, Digest
from ecs_medic.status.incident import Entry, Incident
from ecs_medic.status.record import Edit
from ecs_medic.status.service import ServiceStatus

_SPEAKS_WITHIN = timedelta(minutes=2)


class NextStep(NamedTuple):
    action: str
    role: str


@dataclass
class Reconciliation:
    seen: Observation
    status: ServiceStatus  # the new one, with the notices to send in its outbox
    account: AccountStatus
    step: NextStep | None = None
    # Changes to the records that watchers share. Those before the save must bear being repeated.
    before_save: list[Edit] = field(default_factory=list)
    after_save: list[Edit] = field(default_factory=list)
    metrics: list[str] = field(default_factory=list)
    answered_in_vain: bool = False  # a person has been told, in this pass, that their answer is void

    @property
    def subject(self) -> alerts.AlertSubject:
        seen = self.seen
        team, stack = seen.effective.settings.team, seen.owner.root if seen.owner else None
        return alerts.AlertSubject(
            seen.service_id,
            seen.service,
            self.status.incident,
            seen.diagnosis,
            stack,
            team,
            seen.now,
            seen.impact,
        )

    def tell(self, incident: Incident, kind: Kind, headline: str, plan: Plan, about: str = "") -> None:
        self.send(incident, alerts.about(self.subject, kind, headline, plan), plan, about)

    def send(self, incident: Incident, notice: Notice, plan: Plan, about: str, again: bool = False) -> None:
        """Once a rollout, once more if it starts to lose capacity, and once more if its stack gives up."""
        rollout = "/".join(filter(None, (self.seen.rollout_key, about)))
        if self.seen.owner and self.seen.owner.root.gave_up:
            rollout += f"/{self.seen.owner.root.status}"
        key = f"{notice.kind}/{notice.severity}/{rollout}"
        told = incident.has_told(key) or incident.has_told(f"{notice.kind}/{Severity.PAGE}/{rollout}")
        if told and not again:
            self.remind(incident, notice)
            return
        # A request needs its own answer, so it is merged only with another's for the very same write.
        if self._predates_the_install() and not notice.approval:
            self.join_digest(incident, INSTALL)
            incident.mark_told(key)
        elif (not notice.approval or self.seen.repair_claim) and self._is_spoken_for(incident, notice):
            return
        elif again:
            self.status.outbox.append(notice)
            incident.mark_told(key, notice)
        else:
            self.status.send_once(key, notice)
        incident.note(Entry(at=notice.at, action=plan.action, text=plan.reason, withheld=plan.action.repairs))

    def escalate(self, headline: str, plan: Plan, severity: Severity = Severity.PAGE, once: str = "") -> None:
        notice = alerts.about(self.subject, Kind.ESCALATED, headline, plan, severity)
        if not (incident := self.status.incident):
            return
        if self.status.send_once(
            f"{Kind.ESCALATED}/{notice.severity}/{once or self.seen.rollout_key}", notice
        ):
            incident.escalate(plan.reason, notice.at)
        else:
            self.remind(incident, notice)

    def remind(self, incident: Incident, notice: Notice) -> None:
        """Repeats a page or a request as it would be worded now, so only for as long as it is true."""
        due_at = incident.reminder_due_at(self.seen.effective.settings.remind_every)
        if notice.needs_a_person and due_at and notice.at >= due_at:
            self.status.outbox.append(alerts.reminder(notice))
            incident.urged_at = notice.at

    def join_digest(self, incident: Incident, name: str) -> None:
        """At every pass, since the sweep may have deleted the digest just as this service joined."""
        now = self.seen.now
        incident.join_digest(name, alerts.WHY_IN_DIGEST[name], now)
        self.before_save.append(
            lambda records: records.change(Digest, name, lambda digest: digest.begin(now))
        )

    def _predates_the_install(self) -> bool:
        sweep, rollout, now = self.seen.sweep, self.status.memory.rollout, self.seen.now
        if not sweep or not sweep.installed_at or not rollout:
            return False
        began_at = max(rollout.started_at, self.seen.diagnosis.failing_since or rollout.started_at)
        return (not sweep.settled_at or now < sweep.settled_at) and began_at < sweep.installed_at

    def _is_spoken_for(self, incident: Incident, notice: Notice) -> bool:
        """One alert names all of a stack operation's unfinished services, for as long as its own is stuck."""
        seen, claim, key = self.seen, self.seen.alert_claim, self.status.key
        if not claim or not seen.owner:
            return False
        incident_of_holder = seen.other_incidents.get(claim.holder)
        speaking = incident_of_holder and incident_of_holder.stuck_at and incident_of_holder.alerted
        taken = claim.holder != key and claim.at and (speaking or seen.now - claim.at < _SPEAKS_WITHIN)
        # Another's alert does not say that this service has lost capacity.
        if taken and key in claim.speaks_for and not seen.diagnosis.capacity_lost:
            return True
        incident.speaks_for = tuple(each.key for each in seen.unfinished_siblings)
        notice.evidence += (alerts.also_waiting(seen.owner.root, seen.unfinished_siblings),)
        if not taken:
            # Saved only if unchanged, so that of two services that speak at once, one starts its pass again.
            ours = claim.model_copy(update={"holder": key, "speaks_for": incident.speaks_for, "at": seen.now})
            self.before_save.append(lambda records: records.save(ours))
        return False
