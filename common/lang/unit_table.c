#include "common/lang/unit_table.h"

#define MINUTE 60.0L
#define HOUR 3600.0L
#define DAY 86400.0L
#define INCH 0.0254L
#define FOOT (12 * INCH)
#define MILE (5280 * FOOT)
#define CUBIC_FOOT (FOOT * FOOT * FOOT)
#define GALLON (231 * INCH * INCH * INCH)
#define BARREL (42 * GALLON)
#define POUND 0.45359237L
#define GRAVITY 9.80665L
#define POUND_FORCE (POUND * GRAVITY)
#define PSI (POUND_FORCE / (INCH * INCH))
#define ATMOSPHERE 101325.0L
#define RANKINE (5.0L / 9)
#define BTU 1055.05585262L
#define TURN 6.283185307179586476925286766559L

/* In normal cubic metres of an ideal gas: normal is 0 degC, Sm3 15 degC and scf 60 degF, all at one atmosphere. */
#define STANDARD_CUBIC_METRE (273.15L / 288.15L)
#define STANDARD_CUBIC_FOOT (CUBIC_FOOT * 273.15L / (519.67L * RANKINE))

static const TlUnitDefinition temperature_units[] = {
    {"K|kelvin|degK", 1, 0},
    {"degC|°C|C|oC|celsius|degree Celsius|degrees Celsius", 1, 273.15L},
    {"degF|°F|F|oF|fahrenheit|degree Fahrenheit|degrees Fahrenheit", RANKINE, 459.67L * RANKINE},
    {"degR|°R|rankine", RANKINE, 0},
    {0},
};

static const TlUnitDefinition pressure_units[] = {
    {"Pa|pascal|N/m2", 1, 0},
    {"hPa", 100, 0},
    {"kPa|kPaa|kPa(a)|kilopascal", 1e3L, 0},
    {"MPa|MPaa|megapascal|N/mm2", 1e6L, 0},
    {"mbar|mbara|millibar", 100, 0},
    {"bar|bara|bar(a)", 1e5L, 0},
    {"psi|psia|lbf/in2|pound-force per square inch", PSI, 0},
    {"ksi", 1e3L * PSI, 0},
    {"atm|atmosphere", ATMOSPHERE, 0},
    {"torr", ATMOSPHERE / 760, 0},
    {"mmHg", 133.322387415L, 0},
    {"inHg", 3386.389L, 0},
    {"mmH2O|mmWC|mmWG", GRAVITY, 0},
    {"cmH2O", 10 * GRAVITY, 0},
    {"mH2O|mWC", 1e3L * GRAVITY, 0},
    {"inH2O|inWC|inWG", 1e3L * GRAVITY *INCH, 0},
    {"ftH2O", 1e3L * GRAVITY *FOOT, 0},
    {"kgf/cm2|kg/cm2", 1e4L * GRAVITY, 0},
    {"barg|bar(g)", 1e5L, ATMOSPHERE},
    {"mbarg|mbar(g)", 100, ATMOSPHERE},
    {"psig|psi(g)", PSI, ATMOSPHERE},
    {"kPag|kPa(g)", 1e3L, ATMOSPHERE},
    {"MPag|MPa(g)", 1e6L, ATMOSPHERE},
    {0},
};

static const TlUnitDefinition length_units[] = {
    {"m|meter|metre|meters|metres", 1, 0},
    {"km|kilometer|kilometre", 1e3L, 0},
    {"cm|centimeter", 1e-2L, 0},
    {"mm|millimeter|millimetre", 1e-3L, 0},
    {"um|µm|micron", 1e-6L, 0},
    {"nm", 1e-9L, 0},
    {"in|inch|inches", INCH, 0},
    {"mil|mils|thou", INCH / 1000, 0},
    {"ft|foot|feet", FOOT, 0},
    {"yd|yard", 3 * FOOT, 0},
    {"mi|mile|miles", MILE, 0},
    {"nmi", 1852, 0},
    {0},
};

static const TlUnitDefinition speed_units[] = {
    {"m/s|meter per second", 1, 0},
    {"mm/s", 1e-3L, 0},
    {"m/min", 1 / MINUTE, 0},
    {"km/h|kph|kmh", 1e3L / HOUR, 0},
    {"ft/s|fps", FOOT, 0},
    {"ft/min|fpm", FOOT / MINUTE, 0},
    {"in/s|ips", INCH, 0},
    {"mph|mi/h", MILE / HOUR, 0},
    {"knot|knots|kn", 1852 / HOUR, 0},
    {0},
};

static const TlUnitDefinition acceleration_units[] = {
    {"m/s2", 1, 0}, {"mm/s2", 1e-3L, 0}, {"ft/s2", FOOT, 0}, {"gn|g0", GRAVITY, 0}, {0},
};

static const TlUnitDefinition area_units[] = {
    {"m2|square meter", 1, 0},
    {"cm2", 1e-4L, 0},
    {"mm2", 1e-6L, 0},
    {"km2", 1e6L, 0},
    {"ha|hectare", 1e4L, 0},
    {"in2|sq in", INCH *INCH, 0},
    {"ft2|sq ft", FOOT *FOOT, 0},
    {"acre", 43560 * FOOT *FOOT, 0},
    {0},
};

static const TlUnitDefinition volume_units[] = {
    {"m3|cubic meter|cbm", 1, 0},
    {"L|l|liter|litre|liters|litres|dm3", 1e-3L, 0},
    {"mL|ml|cm3|cc", 1e-6L, 0},
    {"hL", 0.1L, 0},
    {"kL", 1, 0},
    {"ML|Ml|megaliter", 1e3L, 0},
    {"gal|US gal|gallon|gallons|US gallon", GALLON, 0},
    {"kgal", 1e3L * GALLON, 0},
    {"impgal|UK gal|imperial gallon", 4.54609e-3L, 0},
    {"bbl|barrel|barrels", BARREL, 0},
    {"kbbl", 1e3L * BARREL, 0},
    {"ft3|cf|cu ft|cubic foot", CUBIC_FOOT, 0},
    {"in3", INCH *INCH *INCH, 0},
    {"yd3", 27 * CUBIC_FOOT, 0},
    {"acre-ft|acre foot", 43560 * CUBIC_FOOT, 0},
    {0},
};

static const TlUnitDefinition volume_flow_units[] = {
    {"m3/s", 1, 0},
    {"m3/min", 1 / MINUTE, 0},
    {"m3/h|cmh|cubic meter per hour", 1 / HOUR, 0},
    {"m3/d", 1 / DAY, 0},
    {"L/s|lps|liter per second", 1e-3L, 0},
    {"L/min|lpm", 1e-3L / MINUTE, 0},
    {"L/h|lph", 1e-3L / HOUR, 0},
    {"mL/min", 1e-6L / MINUTE, 0},
    {"ML/d|MLD", 1e3L / DAY, 0},
    {"gpm|gal/min|US gpm|US gallon per minute", GALLON / MINUTE, 0},
    {"gph|gal/h", GALLON / HOUR, 0},
    {"gpd|gal/d", GALLON / DAY, 0},
    {"MGD|mgd", 1e6L * GALLON / DAY, 0},
    {"igpm", 4.54609e-3L / MINUTE, 0},
    {"bpd|bbl/d|bopd", BARREL / DAY, 0},
    {"bph|bbl/h", BARREL / HOUR, 0},
    {"cfs|ft3/s", CUBIC_FOOT, 0},
    {"cfm|ft3/min|acfm", CUBIC_FOOT / MINUTE, 0},
    {"cfh|ft3/h", CUBIC_FOOT / HOUR, 0},
    {0},
};

static const TlUnitDefinition gas_volume_units[] = {
    {"Nm3", 1, 0},
    {"NL", 1e-3L, 0},
    {"kNm3", 1e3L, 0},
    {"Sm3", STANDARD_CUBIC_METRE, 0},
    {"scf", STANDARD_CUBIC_FOOT, 0},
    {"Mscf|mscf|kscf", 1e3L * STANDARD_CUBIC_FOOT, 0},
    {"MMscf|mmscf", 1e6L * STANDARD_CUBIC_FOOT, 0},
    {0},
};

static const TlUnitDefinition gas_flow_units[] = {
    {"Nm3/h", 1 / HOUR, 0},
    {"Sm3/h|scmh", STANDARD_CUBIC_METRE / HOUR, 0},
    {"Sm3/d", STANDARD_CUBIC_METRE / DAY, 0},
    {"NL/min", 1e-3L / MINUTE, 0},
    {"scfm", STANDARD_CUBIC_FOOT / MINUTE, 0},
    {"scfh", STANDARD_CUBIC_FOOT / HOUR, 0},
    {"Mscfd|mscfd", 1e3L * STANDARD_CUBIC_FOOT / DAY, 0},
    {"MMscfd|mmscfd", 1e6L * STANDARD_CUBIC_FOOT / DAY, 0},
    {0},
};

static const TlUnitDefinition mass_units[] = {
    {"kg|kilogram", 1, 0},
    {"g|gram", 1e-3L, 0},
    {"mg", 1e-6L, 0},
    {"t|tonne|tonnes|metric ton", 1e3L, 0},
    {"lb|lbs|lbm|pound", POUND, 0},
    {"klb", 1e3L * POUND, 0},
    {"oz|ounce", POUND / 16, 0},
    {"short ton", 2000 * POUND, 0},
    {"long ton", 2240 * POUND, 0},
    {0},
};

static const TlUnitDefinition mass_flow_units[] = {
    {"kg/s", 1, 0},
    {"kg/min", 1 / MINUTE, 0},
    {"kg/h", 1 / HOUR, 0},
    {"g/s", 1e-3L, 0},
    {"t/h|tph", 1e3L / HOUR, 0},
    {"t/d|tpd", 1e3L / DAY, 0},
    {"lb/s", POUND, 0},
    {"lb/min", POUND / MINUTE, 0},
    {"lb/h|pph", POUND / HOUR, 0},
    {"klb/h|kpph", 1e3L * POUND / HOUR, 0},
    {0},
};

static const TlUnitDefinition density_units[] = {
    {"kg/m3|g/L", 1, 0},
    {"g/cm3|g/mL|kg/L|t/m3", 1e3L, 0},
    {"mg/L|g/m3", 1e-3L, 0},
    {"ug/L|mg/m3", 1e-6L, 0},
    {"ug/m3", 1e-9L, 0},
    {"lb/ft3|pcf", POUND / CUBIC_FOOT, 0},
    {"lb/gal|ppg", POUND / GALLON, 0},
    {0},
};

static const TlUnitDefinition energy_units[] = {
    {"J|joule", 1, 0},
    {"kJ", 1e3L, 0},
    {"MJ", 1e6L, 0},
    {"GJ", 1e9L, 0},
    {"Wh|watt hour", HOUR, 0},
    {"kWh|kilowatt hour", 1e3L * HOUR, 0},
    {"MWh|megawatt hour", 1e6L * HOUR, 0},
    {"GWh", 1e9L * HOUR, 0},
    {"cal", 4.1868L, 0},
    {"kcal", 4186.8L, 0},
    {"Gcal", 4.1868e9L, 0},
    {"Btu", BTU, 0},
    {"kBtu", 1e3L * BTU, 0},
    {"MMBtu|mmbtu|Dth", 1e6L * BTU, 0},
    {"therm|therms", 1e5L * BTU, 0},
    {0},
};

static const TlUnitDefinition power_units[] = {
    {"W|watt", 1, 0},
    {"mW", 1e-3L, 0},
    {"kW|kilowatt", 1e3L, 0},
    {"MW|megawatt", 1e6L, 0},
    {"GW", 1e9L, 0},
    {"hp|bhp|horsepower", 550 * FOOT *POUND_FORCE, 0},
    {"PS|metric hp", 75 * GRAVITY, 0},
    {"Btu/h|Btuh", BTU / HOUR, 0},
    {"MMBtu/h", 1e6L * BTU / HOUR, 0},
    {"kcal/h", 4186.8L / HOUR, 0},
    {"GJ/h", 1e9L / HOUR, 0},
    {"TR|RT|ton of refrigeration", 12000 * BTU / HOUR, 0},
    {0},
};

static const TlUnitDefinition apparent_energy_units[] = {
    {"VAh", HOUR, 0},
    {"kVAh", 1e3L * HOUR, 0},
    {"MVAh", 1e6L * HOUR, 0},
    {0},
};

static const TlUnitDefinition apparent_power_units[] = {
    {"VA", 1, 0},
    {"kVA", 1e3L, 0},
    {"MVA", 1e6L, 0},
    {0},
};

static const TlUnitDefinition reactive_energy_units[] = {
    {"varh", HOUR, 0},
    {"kvarh", 1e3L * HOUR, 0},
    {"Mvarh", 1e6L * HOUR, 0},
    {0},
};

static const TlUnitDefinition reactive_power_units[] = {
    {"var", 1, 0},
    {"kvar", 1e3L, 0},
    {"Mvar", 1e6L, 0},
    {0},
};

static const TlUnitDefinition specific_energy_units[] = {
    {"J/kg", 1, 0},
    {"kJ/kg", 1e3L, 0},
    {"MJ/kg|GJ/t", 1e6L, 0},
    {"kWh/t", HOUR, 0},
    {"kcal/kg", 4186.8L, 0},
    {"Btu/lb", BTU / POUND, 0},
    {0},
};

static const TlUnitDefinition irradiation_units[] = {
    {"J/m2", 1, 0}, {"MJ/m2", 1e6L, 0}, {"Wh/m2", HOUR, 0}, {"kWh/m2", 1e3L * HOUR, 0}, {0},
};

static const TlUnitDefinition irradiance_units[] = {
    {"W/m2", 1, 0},
    {"kW/m2", 1e3L, 0},
    {0},
};

static const TlUnitDefinition force_units[] = {
    {"N|newton", 1, 0},
    {"kN", 1e3L, 0},
    {"MN", 1e6L, 0},
    {"kgf", GRAVITY, 0},
    {"lbf", POUND_FORCE, 0},
    {"kip", 1e3L * POUND_FORCE, 0},
    {0},
};

static const TlUnitDefinition torque_units[] = {
    {"Nm|N*m|N.m|N-m", 1, 0},
    {"kNm|kN*m", 1e3L, 0},
    {"lbf*ft|ft*lbf|lb-ft|ft-lb|ft-lbf", POUND_FORCE *FOOT, 0},
    {"lbf*in|lb-in|in-lb", POUND_FORCE *INCH, 0},
    {0},
};

static const TlUnitDefinition voltage_units[] = {
    {"V|volt|volts", 1, 0},
    {"mV", 1e-3L, 0},
    {"kV", 1e3L, 0},
    {0},
};

static const TlUnitDefinition charge_units[] = {
    {"coulomb", 1, 0},
    {"Ah", HOUR, 0},
    {"mAh", 1e-3L * HOUR, 0},
    {0},
};

static const TlUnitDefinition current_units[] = {
    {"A|amp|amps|ampere", 1, 0}, {"uA", 1e-6L, 0}, {"mA", 1e-3L, 0}, {"kA", 1e3L, 0}, {0},
};

static const TlUnitDefinition resistance_units[] = {
    {"ohm|Ω", 1, 0}, {"mohm|mΩ", 1e-3L, 0}, {"kohm|kΩ", 1e3L, 0}, {"Mohm|MΩ", 1e6L, 0}, {0},
};

static const TlUnitDefinition conductivity_units[] = {
    {"S/m", 1, 0}, {"mS/m", 1e-3L, 0}, {"mS/cm", 0.1L, 0}, {"uS/cm|µS/cm", 1e-4L, 0}, {0},
};

static const TlUnitDefinition angle_units[] = {
    {"rev|revolution|cycle|cycles", 1, 0},
    {"deg|°|degree|degrees", 1 / 360.0L, 0},
    {"rad|radian", 1 / TURN, 0},
    {0},
};

static const TlUnitDefinition frequency_units[] = {
    {"Hz|hertz|rps", 1, 0}, {"kHz", 1e3L, 0},
    {"MHz", 1e6L, 0},       {"rpm|r/min|1/min|cpm|revolution per minute", 1 / MINUTE, 0},
    {"rad/s", 1 / TURN, 0}, {0},
};

static const TlUnitDefinition dynamic_viscosity_units[] = {
    {"Pa*s|Pa.s", 1, 0},
    {"cP|mPa*s|mPa.s|centipoise", 1e-3L, 0},
    {"poise", 0.1L, 0},
    {0},
};

static const TlUnitDefinition kinematic_viscosity_units[] = {
    {"m2/s", 1, 0},
    {"cSt|mm2/s|centistokes", 1e-6L, 0},
    {"St|stokes", 1e-4L, 0},
    {0},
};

static const TlUnitDefinition amount_units[] = {
    {"mol", 1, 0}, {"mmol", 1e-3L, 0}, {"kmol", 1e3L, 0}, {"lbmol", 1e3L * POUND, 0}, {0},
};

static const TlUnitDefinition illuminance_units[] = {
    {"lx|lux", 1, 0},
    {"klx", 1e3L, 0},
    {"fc|footcandle", 1 / (FOOT * FOOT), 0},
    {0},
};

static const TlUnitDefinition ratio_units[] = {
    {"fraction|ratio|pu", 1, 0}, {"%|percent|pct|%RH", 1e-2L, 0},
    {"permille|‰", 1e-3L, 0},    {"ppm", 1e-6L, 0},
    {"ppb", 1e-9L, 0},           {0},
};

static const TlUnitDefinition time_units[] = {
    {"s|sec|second|seconds", 1, 0},
    {"ms|millisecond", 1e-3L, 0},
    {"us|µs", 1e-6L, 0},
    {"min|minute|minutes", MINUTE, 0},
    {"h|hr|hrs|hour|hours", HOUR, 0},
    {"d|day|days", DAY, 0},
    {"wk|week|weeks", 7 * DAY, 0},
    {0},
};

static const TlUnitDefinition count_units[] = {
    {"count|counts|pcs|pieces", 1, 0},
    {0},
};

static const TlUnitDefinition acidity_units[] = {
    {"pH", 1, 0},
    {0},
};

static const TlUnitDefinition turbidity_units[] = {
    {"NTU", 1, 0},
    {0},
};

static const TlUnitDefinition sound_level_units[] = {
    {"dB", 1, 0},
    {0},
};

const TlQuantity tl_quantities[] = {
    {"temperature", "temperature", 0, temperature_units},
    {"pressure", "pressure", 0, pressure_units},
    {"length", "length", 0, length_units},
    {"speed", "length", -1, speed_units},
    {"acceleration", "length", -2, acceleration_units},
    {"area", "area", 0, area_units},
    {"volume", "volume", 0, volume_units},
    {"volume flow", "volume", -1, volume_flow_units},
    {"gas volume", "gas volume", 0, gas_volume_units},
    {"gas flow", "gas volume", -1, gas_flow_units},
    {"mass", "mass", 0, mass_units},
    {"mass flow", "mass", -1, mass_flow_units},
    {"density", "density", 0, density_units},
    {"energy", "energy", 0, energy_units},
    {"power", "energy", -1, power_units},
    {"apparent energy", "apparent energy", 0, apparent_energy_units},
    {"apparent power", "apparent energy", -1, apparent_power_units},
    {"reactive energy", "reactive energy", 0, reactive_energy_units},
    {"reactive power", "reactive energy", -1, reactive_power_units},
    {"specific energy", "specific energy", 0, specific_energy_units},
    {"irradiation", "irradiation", 0, irradiation_units},
    {"irradiance", "irradiation", -1, irradiance_units},
    {"force", "force", 0, force_units},
    {"torque", "torque", 0, torque_units},
    {"voltage", "voltage", 0, voltage_units},
    {"charge", "charge", 0, charge_units},
    {"current", "charge", -1, current_units},
    {"resistance", "resistance", 0, resistance_units},
    {"conductivity", "conductivity", 0, conductivity_units},
    {"angle", "turn", 0, angle_units},
    {"frequency", "turn", -1, frequency_units},
    {"dynamic viscosity", "pressure", 1, dynamic_viscosity_units},
    {"kinematic viscosity", "area", -1, kinematic_viscosity_units},
    {"amount", "amount", 0, amount_units},
    {"illuminance", "illuminance", 0, illuminance_units},
    {"ratio", "ratio", 0, ratio_units},
    {"time", "ratio", 1, time_units},
    {"count", "count", 0, count_units},
    {"acidity", "acidity", 0, acidity_units},
    {"turbidity", "turbidity", 0, turbidity_units},
    {"sound level", "sound level", 0, sound_level_units},
    {0},
};
