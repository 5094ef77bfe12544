package io.tarry.server.cli;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.tarry.server.show.Json;
import io.tarry.server.show.Terminal;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.ArgGroup;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;

/** What {@code tarry delayed cancel}, {@code release} and {@code move} share: choosing the records, and saying how many there were. */
@SuppressWarnings("NullAway.Init") // Picocli sets the fields.
abstract class EditCommand implements Callable<Integer> {
    private static final String NOT_PENDING =
            "Too late: no such record is pending. It was delivered, cancelled or never sent.";

    /** The ways to name the records, of which exactly one is given. */
    static final class Records extends PendingRecordOptions.Form {
        @Option(names = "--tag", paramLabel = "G", description = "Every record with this tag. Needs --topic.")
        @Nullable
        String tag;

        @Option(names = "--tag-hex", paramLabel = "HEX", description = "The tag, as hexadecimal bytes.")
        @Nullable
        String tagHex;

        @Option(names = "--all", description = "Every pending record of the topic.")
        boolean all;

        boolean areMany() {
            return all || tag != null || tagHex != null;
        }
    }

    @Option(names = "--topic", paramLabel = "T", description = "The records' topic.")
    @Nullable
    String topic;

    @ArgGroup(multiplicity = "1")
    Records records;

    @Option(names = "--dry-run", description = "Only says how many records that would be.")
    boolean dryRun;

    @Option(
            names = "--cursor",
            paramLabel = "C",
            description = "Continues a command that was interrupted, from the cursor that it printed.")
    @Nullable
    String cursor;

    @Mixin
    OutputOptions output;

    @Mixin
    ApiClient api;

    private final String verb;
    private final String doneField;
    private final String doneForOne;
    private long count;
    private long skipped;

    /** The verb is the name of the command and of its route. {@code doneField} is its past tense, and {@code doneForOne} reports one record. */
    EditCommand(String verb, String doneField, String doneForOne) {
        this.verb = verb;
        this.doneField = doneField;
        this.doneForOne = doneForOne;
    }

    /** Adds the parameters that only this command has. */
    void addParameters(Map<String, @Nullable Object> query) {}

    @Override
    public Integer call() {
        if (records.areMany() && topic == null) {
            throw new ParameterException(output.spec.commandLine(), "--tag and --all need --topic");
        }
        try {
            api.forEachPage("POST", "/api/delayed/" + verb, query(), page -> {
                // For one record, the answer says only whether it was changed.
                count += page.path("count").asLong(page.path(doneField).asBoolean() ? 1 : 0);
                skipped += page.path("skipped").asLong();
                cursor = page.path("next").textValue();
            });
        } catch (CommandFailure e) {
            throw cursor == null || count == 0
                    ? e
                    : new CommandFailure(
                            "%s At least %s %s. Go on with --cursor %s"
                                    .formatted(
                                            e.getMessage(),
                                            Terminal.records(count),
                                            dryRun ? "counted" : doneField,
                                            Terminal.escape(cursor)),
                            e);
        }
        ObjectNode json = Json.object().put(doneField, count > 0 && !dryRun);
        output.print(
                records.areMany() || dryRun || skipped > 0
                        ? json.put("count", count).put("skipped", skipped)
                        : json,
                summary());
        return skipped == 0 && (count > 0 || records.areMany()) ? ExitCode.OK : ExitCode.SOFTWARE;
    }

    private Map<String, @Nullable Object> query() {
        var query = new HashMap<String, @Nullable Object>();
        query.put("topic", topic);
        records.addNameTo(query);
        query.put("tag", records.tag);
        query.put("tagHex", records.tagHex);
        query.put("all", records.all ? true : null);
        query.put("dryRun", dryRun ? true : null);
        query.put("cursor", cursor);
        addParameters(query);
        return query;
    }

    private String summary() {
        String leftOut = skipped == 0 ? "" : " Left out " + Terminal.records(skipped) + ": " + whySkipped();
        if (dryRun) {
            return "Would " + verb + " " + Terminal.records(count) + "." + leftOut;
        }
        if (records.areMany() || skipped > 0) {
            return Character.toUpperCase(doneField.charAt(0)) + doneField.substring(1) + " " + Terminal.records(count)
                    + "." + leftOut;
        }
        return count > 0 ? doneForOne : NOT_PENDING;
    }

    String whySkipped() {
        return "a damaged record cannot be read. 'tarry delayed list' names those.";
    }

    /** {@code tarry delayed cancel}. */
    @Command(
            name = "cancel",
            description =
                    "Cancels pending records. Exits with 1 if a record named by its id or handle was not pending.",
            sortOptions = false)
    static final class Cancel extends EditCommand {
        Cancel() {
            super("cancel", "cancelled", "Cancelled in time. It will not be delivered.");
        }
    }

    /** {@code tarry delayed release}. */
    @Command(
            name = "release",
            description =
                    "Delivers pending records now. A series delivers an extra copy. Exits with 1 if a record named by its id or handle was not pending.",
            sortOptions = false)
    static final class Release extends EditCommand {
        Release() {
            super("release", "released", "Delivered.");
        }
    }

    /** {@code tarry delayed move}. */
    @Command(
            name = "move",
            description =
                    "Changes when pending records are due. Exits with 1 if a record named by its id or handle was not pending.",
            sortOptions = false)
    static final class Move extends EditCommand {
        /** The two ways to give the new time, of which exactly one is given. */
        static final class NewTime {
            @Option(names = "--by", paramLabel = "D", description = "Adds this to each due time: 1h, 2d or -30m.")
            @Nullable
            String by;

            @Option(
                    names = "--to",
                    paramLabel = "TIME",
                    description = "Sets each due time: epoch milliseconds, or 2027-01-05T09:00:00Z.")
            @Nullable
            String to;
        }

        @ArgGroup(multiplicity = "1")
        NewTime time = new NewTime();

        Move() {
            super("move", "moved", "Moved.");
        }

        @Override
        void addParameters(Map<String, @Nullable Object> query) {
            query.put("by", time.by);
            query.put("to", time.to);
        }

        @Override
        String whySkipped() {
            return "a record is not moved beyond delay.max.ms or the end of its series, or if it is damaged.";
        }
    }
}
