package io.tarry.server.cli;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.tarry.server.show.Json;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options of {@code tarry send} for series, tags, conditions, expiry and spread. */
final class ScheduleOptions {
    @Option(
            names = "--cron",
            paramLabel = "RULE",
            description = "Repeats at the times of a cron rule: '0 9 * * MON-FRI'. Needs --id.")
    @Nullable
    String cron;

    @Option(names = "--every", paramLabel = "D", description = "Repeats at this fixed rate. Needs --id.")
    @Nullable
    String every;

    @Option(
            names = "--zone",
            paramLabel = "ZONE",
            description = "The time zone of --cron, and of a local --at or --until: Europe/Paris.")
    @Nullable
    String zone;

    @Option(names = "--until", paramLabel = "TIME", description = "Ends a series at this time.")
    @Nullable
    String until;

    @Option(
            names = "--tag",
            paramLabel = "G",
            description = "A tag by which the record can be listed, moved and cancelled. May be repeated.")
    List<String> tags = new ArrayList<>();

    @Option(
            names = "--if",
            paramLabel = "absent|pending",
            description = "Stores the record only if its id is not pending, or only if it is.")
    @Nullable
    String condition;

    @Option(names = "--expire", paramLabel = "D", description = "Drops the record if it would be more than this late.")
    @Nullable
    String expire;

    @Option(
            names = "--spread",
            paramLabel = "D",
            description = "Adds a wait of up to this long, which differs from record to record.")
    @Nullable
    String spread;

    /** Adds a field for each option that was given, and no other, which a broker of an earlier version would refuse. */
    void addTo(ObjectNode record) {
        ObjectNode all = Json.object()
                .put("cron", cron)
                .put("every", every)
                .put("zone", zone)
                .put("until", until)
                .put("if", condition)
                .put("expire", expire)
                .put("spread", spread);
        record.setAll(all.removeNulls());
        if (!tags.isEmpty()) {
            tags.forEach(record.putArray("tags")::add);
        }
    }
}
