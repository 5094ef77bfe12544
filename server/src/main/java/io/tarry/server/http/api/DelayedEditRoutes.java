package io.tarry.server.http.api;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.tarry.broker.Broker;
import io.tarry.broker.config.BrokerSettings;
import io.tarry.scheduler.admin.EditCount;
import io.tarry.scheduler.admin.EditCursor;
import io.tarry.scheduler.admin.TimerAdmin;
import io.tarry.scheduler.admin.TimerEdit;
import io.tarry.scheduler.admin.TimerEditor;
import io.tarry.scheduler.admin.TimerRef;
import io.tarry.scheduler.admin.TimerSelection;
import io.tarry.scheduler.header.TimeSyntax;
import io.tarry.server.http.route.ApiCall;
import io.tarry.server.http.route.HttpError;
import io.tarry.server.http.route.HttpReply;
import io.tarry.server.http.route.Route;
import io.tarry.server.http.route.RoutePermission;
import io.tarry.server.ops.Futures;
import io.tarry.server.show.Json;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.resource.ResourceType;

/** The routes that cancel, release and move pending records, and that pause and resume their release. */
record DelayedEditRoutes(ShardServices services) {
    private static final List<String> NAMING =
            List.of("topic", "id", "idHex", "handle", "tag", "tagHex", "all", "from", "until", "dryRun", "cursor");

    List<Route> routes() {
        RoutePermission alterSettings = RoutePermission.topicOr(AclOperation.ALTER_CONFIGS, AclOperation.ALTER_CONFIGS);
        return Stream.of(
                        editRoute("cancel", call -> edit(call, "cancelled", new TimerEdit.Cancel())),
                        editRoute("release", call -> edit(call, "released", new TimerEdit.Release())),
                        editRoute("move", call -> edit(call, "moved", moveOf(call)), "by", "to"),
                        Route.post("/api/delayed/pause", alterSettings, call -> setPaused(call, true), "topic"),
                        Route.post("/api/delayed/resume", alterSettings, call -> setPaused(call, false), "topic"))
                .map(Route::onLeader)
                .toList();
    }

    private static Route editRoute(String name, Function<ApiCall, HttpReply> handler, String... more) {
        return Route.post(
                "/api/delayed/" + name,
                RoutePermission.IN_HANDLER,
                handler,
                Stream.concat(NAMING.stream(), Stream.of(more)).toArray(String[]::new));
    }

    private TimerEdit moveOf(ApiCall call) {
        Optional<Long> byMs = call.durationMs("by");
        Optional<Long> toMs = call.timeMs("to");
        if (byMs.isPresent() == toMs.isPresent()) {
            throw HttpError.badRequest("Give either by, such as 1h or -30m, or to, such as 2027-01-05T09:00:00Z.");
        }
        long nowMs = services.delayClock().wallMs();
        long maxDelayMs = Math.min(services.broker().config().delayRules().maxDelayMs(), Long.MAX_VALUE / 4);
        if (toMs.filter(to -> to < TimeSyntax.MIN_INSTANT_MS).isPresent()) {
            throw HttpError.badRequest(
                    "The parameter to is before 1973, so it is in seconds or was never set. Give epoch milliseconds.");
        }
        long stepMs = byMs.orElseGet(() -> toMs.orElseThrow() - nowMs);
        if (stepMs > maxDelayMs || (byMs.isPresent() && stepMs < -maxDelayMs)) {
            throw HttpError.badRequest("That is further off than the broker's delay.max.ms of " + maxDelayMs + ".");
        }
        return new TimerEdit.Move(dueMs -> toMs.orElse(dueMs + stepMs), nowMs + maxDelayMs);
    }

    /** {@code doneField} is the name of the field that says whether any record was changed. */
    private HttpReply edit(ApiCall call, String doneField, TimerEdit edit) {
        var names = new PendingNames(services, call);
        boolean dryRun = call.flag("dryRun");
        TimerEditor.Page result;
        if (names.isMany()) {
            call.text("topic")
                    .ifPresent(name -> call.permissions().require(AclOperation.WRITE, ResourceType.TOPIC, name));
            result = editMany(call, names.many(), edit, dryRun);
        } else {
            result = new TimerEditor.Page(
                    names.one(AclOperation.WRITE)
                            .map(ref -> editOne(ref, edit, dryRun))
                            .orElse(EditCount.NONE),
                    null);
        }
        ObjectNode json = Json.object().put(doneField, !dryRun && result.count().changed() > 0);
        if (names.isMany() || dryRun || result.count().skipped() > 0) {
            json.put("count", result.count().changed())
                    .put("skipped", result.count().skipped())
                    .put("next", Objects.toString(result.next(), null));
        }
        return HttpReply.of(json);
    }

    private EditCount editOne(TimerRef ref, TimerEdit edit, boolean dryRun) {
        if (edit instanceof TimerEdit.Cancel) {
            return new EditCount(Futures.await(dryRun ? timers().isPending(ref) : timers().cancel(ref)) ? 1 : 0, 0);
        }
        return Futures.await(timers().edit(ref, edit, dryRun));
    }

    private TimerEditor.Page editMany(ApiCall call, TimerSelection selection, TimerEdit edit, boolean dryRun) {
        if (edit instanceof TimerEdit.Cancel && selection.tag().isPresent() && !selection.hasTimeRange() && !dryRun) {
            return new TimerEditor.Page(
                    new EditCount(
                            Futures.await(timers().cancelTag(
                                            selection.topic().orElseThrow(),
                                            selection.tag().get())),
                            0),
                    null);
        }
        long startNs = services.delayClock().monotonicNs();
        EditCursor next = call.parse("cursor", "the next of an earlier answer", EditCursor::parse)
                .orElse(null);
        EditCount count = EditCount.NONE;
        do {
            TimerEditor.Page page = Futures.await(timers().edit(selection, edit, next, dryRun));
            count = count.plus(page.count());
            next = page.next();
        } while (next != null && services.delayClock().monotonicNs() - startNs < DelayedRoutes.WORK_NS);
        return new TimerEditor.Page(count, next);
    }

    private HttpReply setPaused(ApiCall call, boolean paused) {
        Broker broker = services.broker();
        Optional<String> topic =
                call.text("topic").map(name -> services.topic(name).name());
        if (topic.isPresent()) {
            Futures.await(broker.topicAdmin()
                    .alter(
                            topic.get(),
                            settings -> BrokerSettings.withPause(settings, paused ? "true" : null),
                            /* validateOnly= */ false));
        } else {
            Futures.await(broker.settings().setReleasePaused(paused));
        }
        return HttpReply.of(Json.object()
                .put("topic", topic.orElse(null))
                .put("paused", paused)
                .put("brokerPaused", broker.settings().isReleasePaused()));
    }

    private TimerAdmin timers() {
        return services.broker().timers();
    }
}
