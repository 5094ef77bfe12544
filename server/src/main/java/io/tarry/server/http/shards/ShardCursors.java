package io.tarry.server.http.shards;

import io.tarry.server.http.route.HttpError;
import io.tarry.server.http.route.ShardPrefixed;
import java.util.List;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A cursor for several shards at once. As text it is the {@linkplain ShardPrefixed prefixed} cursors of those that have more to give, with commas between. */
final class ShardCursors {
    private ShardCursors() {}

    /** Returns the cursor of each shard that has more to give. An empty one, which every shard has at first, stands for its start. */
    static SortedMap<Integer, String> parse(Optional<String> text, List<Integer> shards) {
        var cursors = new TreeMap<Integer, String>();
        if (text.isEmpty()) {
            shards.forEach(shard -> cursors.put(shard, ""));
        }
        text.stream()
                .flatMap(all -> Stream.of(all.split(",", -1)))
                .map(ShardPrefixed::parse)
                .forEach(cursor -> {
                    if (!shards.contains(cursor.shard())) {
                        throw HttpError.badRequest("The cursor must be from an earlier answer to the same request.");
                    }
                    cursors.put(cursor.shard(), cursor.value());
                });
        return cursors;
    }

    /** Returns null if no shard has more to give. */
    static @Nullable String format(SortedMap<Integer, String> cursors) {
        return cursors.isEmpty()
                ? null
                : cursors.entrySet().stream()
                        .map(each -> new ShardPrefixed(each.getKey(), each.getValue()).toString())
                        .collect(Collectors.joining(","));
    }

    static @Nullable String orNone(String cursor) {
        return cursor.isEmpty() ? null : cursor;
    }
}
