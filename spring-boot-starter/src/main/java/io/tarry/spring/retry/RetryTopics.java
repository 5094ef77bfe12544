package io.tarry.spring.retry;

import static java.nio.charset.StandardCharsets.UTF_8;

import org.springframework.util.DigestUtils;

/**
 * Names the topic in which one group's retries of one topic arrive: {@code retry.GROUP.TOPIC}. The word comes first, so that a consumer of a pattern
 * such as {@code orders.*} does not read it.
 */
final class RetryTopics {
    private static final String PREFIX = "retry.";
    private static final int MAX_TOPIC_CHARS = 249;
    private static final int HASH_CHARS = 12;

    private RetryTopics() {}

    /** A name that would be illegal or ambiguous is made legal, and ends with a hash that keeps it apart from others. */
    static String nameFor(String group, String topic) {
        String plainGroup = group.replaceAll("[^A-Za-z0-9_-]", "-");
        String name = PREFIX + plainGroup + "." + topic;
        if (plainGroup.equals(group) && name.length() <= MAX_TOPIC_CHARS) {
            return name;
        }
        String hash = DigestUtils.md5DigestAsHex((topic + " " + group).getBytes(UTF_8))
                .substring(0, HASH_CHARS);
        return name.substring(0, Math.min(name.length(), MAX_TOPIC_CHARS - HASH_CHARS - 1)) + "-" + hash;
    }

    static boolean hasRetryName(String topic) {
        return topic.startsWith(PREFIX);
    }
}
