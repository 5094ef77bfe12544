package io.tarry.server.cli;

import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.ArgGroup;
import picocli.CommandLine.Option;

/** The options that identify one pending record. */
@SuppressWarnings("NullAway.Init") // Picocli sets the fields.
final class PendingRecordOptions {
    /** The record's id as text, its id in hexadecimal, or its handle. Exactly one is given. */
    static class Form {
        @Option(names = "--id", paramLabel = "ID", description = "The record's id, as text. Needs --topic.")
        @Nullable
        String id;

        @Option(names = "--id-hex", paramLabel = "HEX", description = "The id, as hexadecimal bytes.")
        @Nullable
        String idHex;

        @Option(names = "--handle", paramLabel = "H", description = "The handle that 'delayed list' prints.")
        @Nullable
        String handle;

        void addNameTo(Map<String, @Nullable Object> query) {
            query.put("id", id);
            query.put("idHex", idHex);
            query.put("handle", handle);
        }
    }

    @Option(names = "--topic", paramLabel = "T", description = "The record's topic.")
    @Nullable
    String topic;

    @ArgGroup(multiplicity = "1")
    Form form;

    Map<String, @Nullable Object> query() {
        var query = new HashMap<String, @Nullable Object>();
        query.put("topic", topic);
        form.addNameTo(query);
        return query;
    }
}
