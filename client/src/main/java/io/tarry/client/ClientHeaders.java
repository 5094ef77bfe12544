package io.tarry.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.Predicate;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.internals.RecordHeader;

/** The names of Tarry's headers, and what the helpers share in writing them. */
final class ClientHeaders {
    static final String DELAY = "x-delay";
    static final String DELIVER_AT = "x-deliver-at";
    static final String EVERY = "x-deliver-every";
    static final String CRON = "x-deliver-cron";
    static final String ZONE = "x-deliver-zone";
    static final String UNTIL = "x-deliver-until";
    static final String ID = "x-delay-id";
    static final String TAG = "x-delay-tag";
    static final String IF = "x-delay-if";
    static final String EXPIRE = "x-delay-expire";
    static final String SPREAD = "x-delay-spread";
    static final String CANCEL = "x-delay-cancel";
    static final String CANCEL_TAG = "x-delay-cancel-tag";
    static final String DELIVER_TO = "x-deliver-to";

    static final String DELAYED_UNTIL = "x-delayed-until";
    static final String DELAYED_ID = "x-delayed-id";
    static final String DELAYED_TAG = "x-delayed-tag";

    private static final int MAX_NAME_BYTES = 256;

    private ClientHeaders() {}

    static Header text(String header, String value) {
        return new RecordHeader(header, value.getBytes(UTF_8));
    }

    /** Makes a header whose value is an id or a tag. The broker would refuse a whole batch for one that is wrong, so it is checked here. */
    static Header name(String header, String value) {
        Header named = text(header, value);
        if (value.isBlank() || named.value().length > MAX_NAME_BYTES) {
            throw new IllegalArgumentException(
                    "An id or a tag must have 1 to %d bytes and not be blank, but this one has %d."
                            .formatted(MAX_NAME_BYTES, named.value().length));
        }
        return named;
    }

    /** Whether a header tells the broker when to deliver a record, or to cancel one. */
    static boolean schedules(Header header) {
        String name = header.key().toLowerCase(Locale.ROOT);
        return name.equals(DELAY)
                || name.startsWith("x-delay-")
                || (name.startsWith("x-deliver-") && !name.equals(DELIVER_TO));
    }

    /** Returns a record's headers without those that are replaced, followed by the new ones. */
    static List<Header> replacing(ProducerRecord<?, ?> record, Predicate<Header> replaced, List<Header> added) {
        var headers = new ArrayList<>(List.of(record.headers().toArray()));
        headers.removeIf(replaced);
        headers.addAll(added);
        return headers;
    }
}
