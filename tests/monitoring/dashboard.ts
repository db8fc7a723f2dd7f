// Grafana's types, joined so that a panel's `type` decides its options.
import type * as grafana from '@grafana/schema';
import type * as bargauge from '@grafana/schema/dist/esm/raw/composable/bargauge/panelcfg/x/BarGaugePanelCfg_types.gen';
import type * as stat from '@grafana/schema/dist/esm/raw/composable/stat/panelcfg/x/StatPanelCfg_types.gen';
import type * as timeseries from '@grafana/schema/dist/esm/raw/composable/timeseries/panelcfg/x/TimeSeriesPanelCfg_types.gen';

// JSON holds the values of Grafana's enums, not their members.
type AsJson<T> = T extends string ? `${T}` : T extends object ? { [K in keyof T]: AsJson<T[K]> } : T;

// The package has no type for Prometheus's queries; these are the keys in use.
interface Target extends grafana.DataQuery {
  expr: string;
  legendFormat?: string;
  instant: boolean;
  range: boolean;
}

// Grafana's own Panel takes any key in options, custom and targets.
interface Panel<Type, Options, Custom = never>
  extends Omit<grafana.Panel, 'type' | 'options' | 'fieldConfig' | 'targets'> {
  type: Type;
  description: string;
  options: Options;
  targets: Target[];
  fieldConfig: Omit<grafana.FieldConfigSource, 'defaults'> & {
    defaults: Omit<grafana.FieldConfig, 'custom'> & { unit: string; custom?: Custom };
  };
}

export type Dashboard = AsJson<
  Omit<grafana.Dashboard, 'panels'> & {
    panels: Array<
      | grafana.RowPanel
      | Panel<'bargauge', bargauge.Options>
      | Panel<'stat', stat.Options>
      | Panel<'timeseries', timeseries.Options, timeseries.FieldConfig>
    >;
  }
>;
