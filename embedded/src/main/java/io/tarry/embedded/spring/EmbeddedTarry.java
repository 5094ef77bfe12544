package io.tarry.embedded.spring;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Inherited;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Starts a broker with a Spring test's application context, and points Spring at it. Put it beside {@code @SpringBootTest}.
 *
 * <ul>
 *   <li>It sets {@code spring.kafka.bootstrap-servers}. It also sets {@code spring.kafka.consumer.auto-offset-reset} to {@code earliest}, so that a
 *       listener which is still starting misses no record.
 *   <li>It adds the broker as a bean of type {@link io.tarry.embedded.EmbeddedTarryBroker}.
 *   <li>It adds the broker's clock as the primary {@link java.time.Clock} bean, so that the application's time follows {@code advance}.
 * </ul>
 */
@Documented
@Inherited
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.TYPE)
public @interface EmbeddedTarry {
    /** The broker's settings, each as {@code name=value}. */
    String[] settings() default {};

    /**
     * Whether to {@linkplain io.tarry.embedded.EmbeddedTarryBroker#reset reset} the broker before each test. The application's Kafka listeners are
     * stopped meanwhile, so none is still working on a record of the test before.
     */
    boolean reset() default true;
}
