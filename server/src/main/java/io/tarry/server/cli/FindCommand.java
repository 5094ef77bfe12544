package io.tarry.server.cli;

import com.fasterxml.jackson.databind.JsonNode;
import io.tarry.broker.find.KeyQuery;
import io.tarry.server.show.Terminal;
import java.util.HashMap;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.ArgGroup;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** {@code tarry find}: prints a topic's records that have the given key, oldest first. */
@Command(name = "find", description = "Finds a topic's records by key, in a running broker.", sortOptions = false)
@SuppressWarnings("NullAway.Init") // Picocli sets the fields.
public final class FindCommand implements Runnable {
    /** The key to find, as text or in hexadecimal. */
    static final class Key {
        @Option(names = "--key", paramLabel = "K", description = "The key, as text.")
        @Nullable
        String text;

        @Option(names = "--key-hex", paramLabel = "HEX", description = "The key, as hexadecimal bytes.")
        @Nullable
        String hex;
    }

    @Spec
    CommandSpec spec;

    @Option(names = "--topic", paramLabel = "T", required = true, description = "The topic to search.")
    String topic;

    @ArgGroup(multiplicity = "1")
    Key key;

    @Option(
            names = "--from",
            paramLabel = "TIME",
            description =
                    "Only records with a timestamp at or after TIME: epoch milliseconds, or 2027-01-05T09:00:00Z.")
    @Nullable
    String from;

    @Option(names = "--until", paramLabel = "TIME", description = "Only records with a timestamp before TIME.")
    @Nullable
    String until;

    @Option(names = "--limit", paramLabel = "N", description = "The most records to print (default: 1000).")
    int limit = KeyQuery.MAX_LIMIT;

    @Option(names = "--json", description = "Prints each record as a line of JSON.")
    boolean json;

    @Mixin
    ApiClient api;

    @Override
    public void run() {
        var query = new HashMap<String, @Nullable Object>();
        query.put("key", key.text);
        query.put("keyHex", key.hex);
        query.put("from", from);
        query.put("until", until);
        int printed = 0;
        do {
            query.put("limit", Math.min(limit - printed, KeyQuery.MAX_LIMIT));
            JsonNode page = api.get("/api/topics/" + ApiClient.encode(topic) + "/find", query);
            for (JsonNode record : page.path("records")) {
                spec.commandLine().getOut().println(json ? Terminal.json(record) : Terminal.record(record));
                printed++;
            }
            query.put("cursor", page.path("next").textValue());
        } while (query.get("cursor") != null && printed < limit);
        if (query.get("cursor") != null) {
            spec.commandLine().getErr().println("There may be more. Raise --limit, or narrow the time with --from.");
        } else if (printed == 0) {
            spec.commandLine().getErr().println("No record has that key.");
        }
    }
}
