package com.example;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MINUTES;
import static org.assertj.core.api.Assertions.assertThat;

import io.tarry.embedded.EmbeddedTarry;
import java.time.Duration;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.SpringBootConfiguration;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.boot.test.context.SpringBootTest.WebEnvironment;
import org.springframework.context.annotation.Bean;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.kafka.core.KafkaTemplate;
import org.springframework.test.context.DynamicPropertyRegistrar;

@SpringBootTest(
        webEnvironment = WebEnvironment.RANDOM_PORT,
        properties = {"server.address=127.0.0.1", "spring.kafka.consumer.auto-offset-reset=earliest"})
class TrialsTest {
    @Test
    void trialExpiresAfterAMonth(
            @Autowired EmbeddedTarry tarry, @Autowired KafkaTemplate<String, String> kafka, @Autowired Trials trials)
            throws Exception {
        var record = new ProducerRecord<String, String>("trials", "in a month");
        record.headers().add("x-delay", "30d".getBytes(UTF_8));
        kafka.send(record).get();
        kafka.send("trials", "at once").get();
        assertThat(trials.expired.poll(1, MINUTES)).isEqualTo("at once");

        tarry.advance(Duration.ofDays(30));
        assertThat(trials.expired.poll(1, MINUTES)).isEqualTo("in a month");
    }

    @SpringBootConfiguration
    @EnableAutoConfiguration
    static class Trials {
        final BlockingQueue<String> expired = new LinkedBlockingQueue<>();

        @Bean
        static EmbeddedTarry tarry() {
            return EmbeddedTarry.start();
        }

        @Bean
        static DynamicPropertyRegistrar address(EmbeddedTarry tarry) {
            return properties -> properties.add("spring.kafka.bootstrap-servers", tarry::bootstrapServers);
        }

        @KafkaListener(topics = "trials", groupId = "billing")
        void expire(String trial) {
            expired.add(trial);
        }
    }
}
