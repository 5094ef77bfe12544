package io.tarry.it.harness;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Arrays;
import java.util.List;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.internals.RecordHeader;

/** Record headers as tests write them: {@code name=value}, or the name alone for a null value. */
public final class Headers {
    private Headers() {}

    public static List<Header> parse(String... headers) {
        return Arrays.stream(headers)
                .map(header -> header.split("=", 2))
                .<Header>map(parts -> new RecordHeader(parts[0], parts.length == 1 ? null : parts[1].getBytes(UTF_8)))
                .toList();
    }

    public static List<String> format(Header[] headers) {
        return Arrays.stream(headers)
                .map(header -> header.key() + (header.value() == null ? "" : "=" + new String(header.value(), UTF_8)))
                .toList();
    }
}
