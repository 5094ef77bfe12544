package io.tarry.server.http.route;

import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A handle, a cursor or a session of one shard. As text it has the shard and a colon in front, as in {@code 3:18-4711}, except on shard 0. */
public record ShardPrefixed(int shard, String value) {
    private static final Pattern PREFIXED = Pattern.compile("([0-9]{1,3}):(.*)", Pattern.DOTALL);

    public static ShardPrefixed parse(String text) {
        Matcher parts = PREFIXED.matcher(text);
        return parts.matches()
                ? new ShardPrefixed(Integer.parseInt(parts.group(1)), parts.group(2))
                : new ShardPrefixed(0, text);
    }

    /** Returns the value, or throws {@link IllegalArgumentException} if it belongs to another shard. */
    public String valueOn(int expectedShard) {
        if (shard != expectedShard) {
            throw new IllegalArgumentException("It belongs to shard " + shard + ".");
        }
        return value;
    }

    @Override
    public String toString() {
        return shard == 0 && !value.isEmpty() ? value : shard + ":" + value;
    }
}
