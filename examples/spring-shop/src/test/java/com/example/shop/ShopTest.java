package com.example.shop;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.mockito.ArgumentMatchers.startsWith;
import static org.mockito.Mockito.doThrow;
import static org.mockito.Mockito.timeout;
import static org.mockito.Mockito.times;
import static org.mockito.Mockito.verify;

import io.tarry.embedded.EmbeddedTarryBroker;
import io.tarry.embedded.PendingRecord;
import io.tarry.embedded.spring.EmbeddedTarry;
import java.time.Duration;
import java.time.ZoneId;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.test.context.bean.override.mockito.MockitoBean;

@SpringBootTest
@EmbeddedTarry
class ShopTest {
    @Autowired
    EmbeddedTarryBroker broker;

    @Autowired
    Orders orders;

    @MockitoBean
    Mailer mailer;

    @Test
    void onlyTheUnpaidOrderTimesOut() {
        orders.place("order-17");
        orders.place("order-18");
        orders.pay("order-18");
        assertThat(broker.pending("timeouts")).extracting(PendingRecord::id).containsExactly("order-17");

        broker.advance(Duration.ofMinutes(30));

        verify(mailer, timeout(30_000)).send("order-17 was not paid");
    }

    @Test
    void failingTimeOutIsRetriedAndThenGivenUp() {
        doThrow(new IllegalStateException()).when(mailer).send("order-17 was not paid");
        orders.place("order-17");
        broker.advance(Duration.ofMinutes(30));

        for (int retry = 0; retry < 2; retry++) {
            await().until(() -> broker.pending("retry.shop.timeouts").size() == 1);
            broker.advance(Duration.ofHours(1));
        }

        verify(mailer, timeout(30_000)).send("gave up on order-17 after java.lang.IllegalStateException");
        verify(mailer, times(3)).send("order-17 was not paid");
    }

    @Test
    void digestComesEveryDay(@Autowired Digests digests) {
        digests.subscribe("user-77", ZoneId.of("Asia/Tokyo"));

        broker.advance(Duration.ofDays(7));

        verify(mailer, timeout(30_000).times(7)).send(startsWith("daily digest for user-77 at "));
    }
}
