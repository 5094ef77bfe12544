package io.tarry.spring.retry;

/** The topics through which one group's failed records of one topic pass. */
record RetryRoute(String topic, String retryTopic, String deadLetterTopic) {
    static RetryRoute of(String group, String topic, RetryProperties properties) {
        return new RetryRoute(topic, RetryTopics.nameFor(group, topic), topic + properties.deadLetterSuffix());
    }
}
